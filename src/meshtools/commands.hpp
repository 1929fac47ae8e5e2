#pragma once

#include <filesystem>

#include "base/comm.hpp"
#include "meshtools/loading.hpp"
#include "plot/plot.hpp"

namespace weft::meshtools {

// All calls are collective.

/// `weft mesh info`. It also draws the boundaries, if the options of a `picture` name an output.
Status print_mesh_info(const Comm& comm, const MeshFile& source, bool json,
                       const plot::Options& picture = {});

/// `weft mesh convert`
void convert_mesh(const Comm& comm, const MeshFile& source, const std::filesystem::path& target);

/// `weft init`. Without a `target`, the case gets the mesh's name in the working directory.
void write_starter_case(const Comm& comm, const MeshFile& source, std::filesystem::path target);

}  // namespace weft::meshtools
