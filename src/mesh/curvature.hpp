#pragma once

#include <array>
#include <span>

#include "mesh/mesh.hpp"
#include "mesh/slice.hpp"

namespace weft::mesh {

/// A vector for each node of an element of order 2.
using NodePoints = std::array<Point, max_nodes>;

/// Replaces a slice's `second_order` by its `curvature`. An incomplete element gets the nodes that it lacks
/// where its own map puts them. Collective.
void find_curvature(const Comm& comm, MeshSlice& slice);

/// Whether a node is further off the straight cell than the rounding of coordinates of this `size` puts it.
bool is_displaced(const Point& displacement, double size);

/// Sets the displacements of an element's nodes from a fetched table, and returns whether there is any.
bool find_displacements(const Curvature& curvature, Shape shape, std::span<const GlobalIndex> corner_ids,
                        NodePoints& displacements);

/// Marks the curved elements of a block of order 1.
Array<std::uint8_t> curved_elements(const Mesh& mesh, const Block<Index>& block);

/// Those of all the nodes of an element whose `points` are in a file's order.
NodePoints displacements_of(Shape shape, const NodeOrder& order, std::span<const Point> points);

/// How far one of an element's nodes lies from the mean of its parents.
Point displacement_of(std::span<const Point> nodes, int node, CornerSet parents);

}  // namespace weft::mesh
