#pragma once

#include "mesh/slice.hpp"

namespace weft::io {

/// Gives its true shape to each element that repeats corners, as a wedge that is stored as a hexahedron does.
/// Drops the facets that have collapsed altogether.
void restore_collapsed_cells(mesh::MeshSlice& mesh);

}  // namespace weft::io
