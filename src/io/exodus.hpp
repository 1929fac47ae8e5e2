#pragma once

#include <filesystem>

#include "mesh/slice.hpp"

namespace weft::io {

/// Reads an Exodus II file, on this rank alone.
mesh::MeshSlice read_exodus(const std::filesystem::path& file);

}  // namespace weft::io
