#pragma once

#include "fem/sampling.hpp"
#include "partition/dof_map.hpp"
#include "physics/patches.hpp"

namespace weft::physics {

/// One formula for each label.
fem::Formulas viscosities_of(const std::vector<LabelSettings>& labels);
bool any_changes(const fem::Formulas& formulas);

/// The velocity of a long duct's flow, to some scale, at the owned `free_nodes` of the faces that have
/// certain labels. It is 0 at their other nodes, and uniform if they have none. A viscosity that changes in
/// the run is taken as uniform. `place` starts the message of a failure. Collective.
Array<Point> developed_profile(const partition::DofMap& dofs, const std::vector<LabelSettings>& labels,
                               const std::vector<bool>& has_label, std::span<const Index> free_nodes,
                               const std::string& place);

}  // namespace weft::physics
