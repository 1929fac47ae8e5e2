#pragma once

#include "physics/fluid/inlets.hpp"
#include "physics/scalar/joined_mesh.hpp"

namespace weft::physics {

/// A pressure hardly determines the profile of a flow that enters with inertia. So a flat inlet between walls
/// at rest gets the developed profile, and its pressure sets only the rate. The separate pieces of an inlet
/// have a rate each.
struct PressureInlets {
  std::vector<Array<double>> profiles;  ///< as [node][component], ghosts too
  /// The inlets that keep a free profile, each with the reason.
  std::vector<std::pair<const casefile::Patch*, std::string>> free;
};

/// `given` marks the unknowns that other boundaries hold. Collective.
PressureInlets pressure_inlets_of(const casefile::Case& input, const JoinedMesh& joined,
                                  const std::vector<LabelSettings>& labels, std::span<const Opening> openings,
                                  std::span<const std::uint8_t> given);

}  // namespace weft::physics
