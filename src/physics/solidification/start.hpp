#pragma once

#include "io/checkpoint.hpp"
#include "physics/solidification/grid.hpp"

namespace weft {

/// From a point to the nearest seed, or to the origin if there are none.
double seed_distance(const SolidificationSettings& settings, const Point& point);

/// The lowest and the highest at time 0. Collective.
std::array<double, 2> starting_concentrations(const Comm& comm, const SolidificationSettings& settings,
                                              const Mesh& mesh, Simd simd);

/// For a checkpoint.
std::vector<double> seed_coordinates(const SolidificationSettings& settings);

/// The owned nodes, from a checkpoint or else at time 0. Refuses a seed that holds no node or all, and
/// formulas that leave 0 to 1. Collective.
Array<NodeState> first_nodes(const Comm& comm, const SolidificationSettings& settings, const Mesh& mesh,
                             const std::optional<Checkpoint>& start, Simd simd);

}  // namespace weft
