#pragma once

#include "physics/solidification/grid.hpp"

namespace weft {

/// From a point to the nearest seed, or to the origin if there are none.
double seed_distance(const SolidificationSettings& settings, const Point& point);

/// The owned nodes at time 0. Refuses a seed that holds no node, and formulas that leave 0 to 1. Collective.
Array<NodeState> starting_nodes(const Comm& comm, const SolidificationSettings& settings, const Mesh& mesh,
                                Simd simd);

/// Refuses a step that is too long for the grid, and says if the grid is too coarse for the interface.
void check_resolution(const SolidificationSettings& settings, const Stencil& stencil, double step);

}  // namespace weft
