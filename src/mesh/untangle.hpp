#pragma once

#include "mesh/slice.hpp"

namespace weft::mesh {

/// Moves the nodes of each curved cell that is inside out towards the straight cell, until none is. Returns
/// how many cells that has changed. This rank must hold all the points of its cells.
Index untangle(MeshSlice& slice);

}  // namespace weft::mesh
