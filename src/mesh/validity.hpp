#pragma once

#include <cstdint>

#include "mesh/mesh.hpp"

namespace weft {

/// Refuses a cell that is flat, repeats a corner or is twisted through itself. Returns which are mirrored.
Array<std::uint8_t> check_cells(const Mesh& mesh, const Block<Index>& block);

}  // namespace weft
