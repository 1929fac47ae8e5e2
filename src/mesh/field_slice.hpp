#pragma once

#include "mesh/slice.hpp"

namespace weft::mesh {

/// A scalar or a vector on the vertices or cells of some mesh, as a file gives it.
struct FieldSlice {
  /// If the field is on the cells, their numbers are places among the values.
  MeshSlice mesh;
  bool on_cells = false;
  int components = 1;
  Array<Point> values;  ///< in consecutive pieces over the ranks; NaN where the file has none
};

}  // namespace weft::mesh
