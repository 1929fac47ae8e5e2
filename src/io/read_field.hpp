#pragma once

#include <filesystem>
#include <string>

#include "base/array.hpp"
#include "base/comm.hpp"
#include "mesh/field_slice.hpp"

namespace weft::io {

/// One rank's consecutive piece of a vector field on the vertices of an XDMF file.
struct VectorFieldSlice {
  Array<Point> points;  ///< z is 0 if the file has none
  Array<Point> values;  ///< likewise
};

/// Reads the vertex attribute `name`, of two or three components; from a time series, its last step. Returns
/// nothing for a file of another format, or a field on the cells.
/// Collective.
VectorFieldSlice read_vector_field(const Comm& comm, const std::filesystem::path& file,
                                   const std::string& name);

/// Reads a scalar or a vector of an XDMF or Gmsh file, with its mesh; from a time series, its last step.
/// Collective.
mesh::FieldSlice read_field(const Comm& comm, const std::filesystem::path& file, const std::string& name);

}  // namespace weft::io
