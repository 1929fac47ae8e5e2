#pragma once

#include <filesystem>

#include "mesh/field_slice.hpp"

namespace weft::io {

/// Reads a whole mesh in version 2, 4.0 or 4.1 of Gmsh's format, text or binary, on the calling rank.
mesh::MeshSlice read_gmsh(const std::filesystem::path& file);

/// Likewise, with the last step of a view that $NodeData or $ElementData holds.
mesh::FieldSlice read_gmsh_field(const std::filesystem::path& file, const std::string& name);

}  // namespace weft::io
