#pragma once

#include <span>
#include <vector>

#include "mesh/mesh.hpp"
#include "mesh/slice.hpp"

namespace weft::api {

/// The vertices that a rank brought.
struct HeldVertices {
  Index count = 0;
  Array<Index> corners;  ///< those that are corners of cells, rising
  mesh::NodeTable<GlobalIndex>
      others;  ///< the numbers of its cells' nodes of second order, by those of their parents
};

/// Collective.
HeldVertices held_vertices(const Comm& comm, const mesh::MeshSlice& slice);

/// The caller's number for each owned node of a mesh of either order that has just the caller's corners, or
/// -1. The mesh's own ids skip the vertices that are no corners. Collective.
Array<GlobalIndex> input_numbers(const Comm& comm, const mesh::Mesh& mesh, const HeldVertices& held);

/// Takes each value to the rank that holds its number, when this rank holds the next `count` numbers. One
/// that no value has gets NaN. Collective.
std::vector<double> to_holders(const Comm& comm, std::span<const GlobalIndex> numbers, Index count,
                               std::span<const double> values);

}  // namespace weft::api
