#pragma once

#include <filesystem>

#include "mesh/slice.hpp"

namespace weft::io {

/// Reads a universal file of I-DEAS, as Salome writes them, on this rank alone.
mesh::MeshSlice read_unv(const std::filesystem::path& file);

}  // namespace weft::io
