#pragma once

#include <CLI/App.hpp>
#include <string>
#include <vector>

#include "base/comm.hpp"
#include "base/error.hpp"

namespace weft {

/// Adds `weft scale`, which reads `petsc_options` and sets `status` when it runs.
void add_scale_command(CLI::App& app, const Comm& comm, const std::vector<std::string>& petsc_options,
                       Status& status);

}  // namespace weft
