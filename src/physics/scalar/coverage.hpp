#pragma once

#include <span>

#include "casefile/case.hpp"
#include "fem/joint.hpp"
#include "partition/domain.hpp"

namespace weft::physics {

/// Finds how much of each outer face the case's contacts and periodic boundaries cover, and gives those that
/// are mostly covered the role `joined`. Refuses a joint that covers nothing, and warns of one that covers
/// little. Collective.
void mark_joined_faces(const casefile::Case& input, partition::Domain& domain,
                       std::span<const fem::JointSurfaces> surfaces);

}  // namespace weft::physics
