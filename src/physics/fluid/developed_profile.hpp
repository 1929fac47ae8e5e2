#pragma once

#include "partition/dof_map.hpp"

namespace weft::physics {

/// The velocity of a long duct's flow, to some scale, at the owned `free_nodes` of the faces that have
/// certain labels. It is 0 at their other nodes, and uniform if they have none. `place` starts the message of
/// a failure. Collective.
Array<Point> developed_profile(const partition::DofMap& dofs, const std::vector<bool>& has_label,
                               std::span<const Index> free_nodes, const std::string& place);

}  // namespace weft::physics
