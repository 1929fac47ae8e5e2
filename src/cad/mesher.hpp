#pragma once

#include <filesystem>
#include <optional>

#include "base/comm.hpp"
#include "mesh/slice.hpp"

namespace weft::cad {

struct MeshRequest {
  std::filesystem::path file;
  std::optional<double> size;  ///< in the file's units
  int order = 2;
  bool is_scaled = true;  ///< if not, there is a notice of any unit but metres
};

/// The mesh of a STEP, BREP or .geo file, in the file's units and on the root. Gmsh makes it, unless the
/// cache has it. Collective.
mesh::MeshSlice mesh_geometry(const Comm& comm, const MeshRequest& request);

}  // namespace weft::cad
