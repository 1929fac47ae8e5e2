#pragma once

#include <filesystem>

#include "mesh/slice.hpp"

namespace weft::io {

/// Reads the bulk data of Nastran, on this rank alone.
mesh::MeshSlice read_nastran(const std::filesystem::path& file);

}  // namespace weft::io
