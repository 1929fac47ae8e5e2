#pragma once

#include <cstdint>

#include "mesh/mesh.hpp"

namespace weft::mesh {

/// Refuses a cell that is flat, repeats a corner or is twisted through itself. Returns which are mirrored.
Array<std::uint8_t> check_cells(const Mesh& mesh, const Block<Index>& block);

/// Whether a cell of order 2 is inside out at a node or a quadrature point.
bool is_folded(Shape shape, std::span<const Point> nodes);

/// The same, but it refuses the cell if that is so for a fifth of its volume or, if `strictly`, at all.
bool check_curved_cell(const std::string& mesh_name, Shape shape, GlobalIndex number,
                       std::span<const Point> nodes, bool strictly);

}  // namespace weft::mesh
