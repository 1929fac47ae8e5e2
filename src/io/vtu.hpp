#pragma once

#include <filesystem>

#include "mesh/field_slice.hpp"

namespace weft::io {

/// Reads one of VTK's unstructured grids in XML, on this rank alone.
mesh::MeshSlice read_vtu(const std::filesystem::path& file);
/// The same with one of its fields.
mesh::FieldSlice read_vtu_field(const std::filesystem::path& file, const std::string& name);

}  // namespace weft::io
