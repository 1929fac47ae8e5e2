#pragma once

#include "base/comm.hpp"
#include "mesh/slice.hpp"

namespace weft::partition {

/// Puts a 2D mesh at z = 0. One that lies in a plane that is not level is turned, with a notice. Refuses one
/// that lies in no plane. Collective.
void flatten(const Comm& comm, mesh::MeshSlice& slice);

}  // namespace weft::partition
