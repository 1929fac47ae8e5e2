#pragma once

#include <filesystem>

#include "base/comm.hpp"
#include "io/read_mesh.hpp"
#include "mesh/slice.hpp"

namespace weft::io {

/// Whether the cells of an XDMF file are in its XML, and not in an HDF5 file.
bool has_inline_mesh(const std::filesystem::path& file);

/// Reads this rank's slice of the first grid, with the tags of the other grids and, unless it is empty, of
/// the file `facets`. Collective.
mesh::MeshSlice read_xdmf(const Comm& comm, const std::filesystem::path& file,
                          const std::filesystem::path& facets);

MeshOutline outline_of_xdmf(const std::filesystem::path& file);

}  // namespace weft::io
