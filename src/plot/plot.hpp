#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "base/error.hpp"

namespace weft::plot {

// All these run the system's Python, with matplotlib.

/// By their names in `Options` of options.py, as the user typed them.
using Options = std::map<std::string, std::string>;

/// `weft plot`: draws a folder's run or scaling study.
Status plot_results(const std::filesystem::path& folder, const Options& options = {});

/// Draws the folder's scaling.csv alone.
Status plot_scaling(const std::filesystem::path& folder);

/// `weft report`: writes a folder's run as one page.
Status write_report(const std::filesystem::path& folder, const Options& options = {});

/// Draws the boundaries of a mesh in Weft's own HDF5 file, with their numbers or names.
Status plot_faces(const std::filesystem::path& mesh, const Options& options);

}  // namespace weft::plot
