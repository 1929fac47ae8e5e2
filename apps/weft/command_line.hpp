#pragma once

#include <string>
#include <vector>

#include "base/comm.hpp"
#include "base/error.hpp"

namespace weft {

/// Carries out a command on all ranks. The root prints any error, and all return the same status.
Status run_command(const Comm& comm, std::vector<std::string> arguments);

}  // namespace weft
