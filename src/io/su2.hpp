#pragma once

#include <filesystem>

#include "mesh/slice.hpp"

namespace weft {

/// Reads a whole mesh in SU2's text format on the calling rank.
MeshSlice read_su2(const std::filesystem::path& file);

}  // namespace weft
