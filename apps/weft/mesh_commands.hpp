#pragma once

#include <CLI/CLI.hpp>

#include "base/comm.hpp"

namespace weft {

/// Adds `weft init`, `weft mesh info` and `weft mesh convert`, which may set `status`.
void add_mesh_commands(CLI::App& app, const Comm& comm, Status& status);

}  // namespace weft
