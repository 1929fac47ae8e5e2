#pragma once

#include <filesystem>

#include "mesh/slice.hpp"

namespace weft::io {

/// Reads an input file of Abaqus or CalculiX, on this rank alone.
mesh::MeshSlice read_abaqus(const std::filesystem::path& file);

}  // namespace weft::io
