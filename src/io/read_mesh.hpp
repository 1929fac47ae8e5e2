#pragma once

#include <filesystem>
#include <functional>

#include "base/comm.hpp"
#include "mesh/slice.hpp"

namespace weft::io {

/// Reads a mesh in the format that the file's extension names. `facets`, if not empty, is a second XDMF
/// file that tags the boundary of the first. Collective.
mesh::MeshSlice read_mesh(const Comm& comm, const std::filesystem::path& file,
                          const std::filesystem::path& facets = {});

/// Leaves the mesh that `read` returns on the root, and tells the other ranks about it. Collective.
mesh::MeshSlice read_on_root(const Comm& comm, const std::filesystem::path& file,
                             const std::function<mesh::MeshSlice()>& read);

/// Whether it has the extension of a geometry that must be meshed first: STEP, BREP or a Gmsh script.
bool is_cad_file(const std::filesystem::path& file);

/// Whether it has that extension, or one of a format that `read_mesh` knows.
bool is_mesh_file(const std::filesystem::path& file);

/// What a mesh file shows of itself without being read.
struct MeshOutline {
  double cells = 0;   ///< roughly
  int dimension = 3;  ///< unless it is plain that it is 2
};
/// A file that cannot be read has no cells.
MeshOutline outline_of(const std::filesystem::path& file);

}  // namespace weft::io
