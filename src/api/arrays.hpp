#pragma once

#include "base/comm.hpp"
#include "mesh/slice.hpp"
#include "weft/weft.hpp"

namespace weft {

/// Checks a caller's arrays, and copies them. Collective.
MeshSlice slice_of(const Comm& comm, const MeshArrays& arrays);

}  // namespace weft
