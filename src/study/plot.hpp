#pragma once

#include <filesystem>

#include "base/error.hpp"

namespace weft {

/// `weft plot`: draws a folder of results, with the system's Python and matplotlib.
Status plot_results(const std::filesystem::path& folder);

}  // namespace weft
