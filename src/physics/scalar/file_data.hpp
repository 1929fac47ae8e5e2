#pragma once

#include "physics/patches.hpp"
#include "physics/scalar/joined_mesh.hpp"
#include "physics/vertex_field.hpp"

namespace weft::physics {

/// Reads the fields that a case's formulas stand for, and warns of nodes outside them.
///
/// A velocity on the mesh's own vertices is returned instead, and the labels' settings get the variables of
/// the flow in its place, which is faster and works on a device. `more_regions` are boxes round other
/// places where this rank evaluates the formulas. Collective.
std::optional<VertexField> load_file_data(const casefile::Case& input, const JoinedMesh& joined,
                                          std::vector<LabelSettings>& labels,
                                          std::span<const mesh::Bounds> more_regions = {});

}  // namespace weft::physics
