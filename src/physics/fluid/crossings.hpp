#pragma once

#include "physics/fluid/inlets.hpp"

namespace weft::physics {

// What a flow does at its faces. Every call is collective.

/// Integrals over the faces of one label.
struct Crossing {
  double inflow = 0;
  double gross = 0;  ///< the same without its sign, face by face
  double area = 0, pressure = 0;
  Point level_force{};  ///< of the part of the pressure that the state leaves out
};

/// For each label. `u` is [node][component], and its pressure is less `levels`, which is at the nodes.
std::vector<Crossing> crossings_of(const partition::DofMap& dofs, std::span<const double> u,
                                   std::span<const double> levels);

/// Refuses a wall whose velocity is not along itself.
void refuse_crossed_walls(const partition::DofMap& dofs, const std::vector<LabelSettings>& labels,
                          std::span<const Opening> openings, double time, Simd simd);

/// Warns of a plane of symmetry that stands for a curved surface.
void warn_of_faceted_symmetry(const partition::DofMap& dofs, std::span<const Opening> openings);

}  // namespace weft::physics
