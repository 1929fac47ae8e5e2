#pragma once

#include "casefile/case.hpp"
#include "mesh/locate.hpp"

namespace weft::physics {

/// Refuses a probe that is outside the mesh. Collective.
mesh::Probes locate_probes(const casefile::OutputSettings& output, const Comm& comm, const mesh::Mesh& mesh);

/// Refuses a point that has not as many coordinates as the mesh. `what` is such as "the probe".
Point point_of(const std::vector<double>& coordinates, const mesh::Mesh& mesh, std::string_view place,
               std::string_view what);

}  // namespace weft::physics
