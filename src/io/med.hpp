#pragma once

#include <filesystem>

#include "mesh/slice.hpp"

namespace weft::io {

/// Reads a MED file of Salome, of version 2.3 to 4, on this rank alone.
mesh::MeshSlice read_med(const std::filesystem::path& file);

}  // namespace weft::io
