#pragma once

#include <CLI/CLI.hpp>

#include "base/comm.hpp"
#include "plot/plot.hpp"

namespace weft {

/// Adds `weft plot` and `weft report`, which set `status`.
void add_drawing_commands(CLI::App& app, const Comm& comm, Status& status);

/// Adds an option that the plotting scripts read, under `name` among the options.
CLI::Option* add_plot_option(CLI::App& command, const char* flags, const char* name, const char* type,
                             const char* help, plot::Options& options);

}  // namespace weft
