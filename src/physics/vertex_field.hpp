#pragma once

#include <optional>

#include "casefile/case.hpp"
#include "partition/domain.hpp"

namespace weft::physics {

/// A vector at each vertex, ghosts too.
struct VertexField {
  Array<Point> values;
  mesh::Curvature deviations;  ///< see `raise_field`; empty unless its file is of second order
};

/// Nothing unless the file has it on the same vertices. Collective.
std::optional<VertexField> load_vertex_field(const partition::Domain& domain,
                                             const casefile::FieldSource& source,
                                             const casefile::MeshSource& mesh_source);

}  // namespace weft::physics
