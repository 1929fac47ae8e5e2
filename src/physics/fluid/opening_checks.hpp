#pragma once

#include "physics/fluid/inlets.hpp"

namespace weft::physics {

/// Warns where the condition of an inlet or an outlet does not suit the flow there. Every call is collective.
struct OpeningChecks {
  const casefile::Case& input;
  const partition::DofMap& dofs;
  const std::vector<LabelSettings>& labels;
  std::span<const Opening> openings;
  double time;
  Simd simd;

  /// A developed profile enters along the normal, though the walls may lead elsewhere.
  void warn_if_oblique(Index label) const;
  /// It does not follow a viscosity that changes in the run.
  void warn_of_uneven_viscosity(Index label) const;
  /// A uniform pressure cannot bear a force along the opening. `scale` is the pressure that the flow itself
  /// makes.
  void warn_of_unborne_force(Index label, double scale) const;

 private:
  const std::string& place_of(Index label) const {
    return input.boundaries[labels[label].boundaries.back()].place;
  }
  std::vector<mesh::CellSide> faces_of(Index label) const;
};

}  // namespace weft::physics
