#pragma once

#include <petscmat.h>

#include <cstdint>
#include <deque>
#include <span>

#include "partition/domain.hpp"
#include "solve/handle.hpp"

namespace weft {

/// From each mesh that a domain was refined from to the next, the finest first.
using Interpolations = std::deque<PetscHandle<Mat, MatDestroy>>;

/// A coarse vertex is on the rank that owns it in the domain. Fixed ones are left out, and so is a mesh that
/// has no others. Collective.
Interpolations interpolations_of(const Domain& domain, std::span<const std::uint8_t> fixed);

}  // namespace weft
