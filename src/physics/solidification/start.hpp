#pragma once

#include "io/checkpoint.hpp"
#include "physics/solidification/grid.hpp"

namespace weft {

/// From a point to the nearest seed, or to the origin if there are none.
double seed_distance(const SolidificationSettings& settings, const Point& point);

/// The owned nodes, from a checkpoint or else at time 0. Refuses a seed that holds no node, and formulas that
/// leave 0 to 1. Collective.
Array<NodeState> first_nodes(const Comm& comm, const SolidificationSettings& settings, const Mesh& mesh,
                             const std::optional<Checkpoint>& start, Simd simd);

}  // namespace weft
