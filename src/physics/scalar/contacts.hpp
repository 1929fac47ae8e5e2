#pragma once

#include <array>
#include <vector>

#include "casefile/case.hpp"
#include "partition/cut.hpp"

// Which faces of a mesh a case's contacts are on.
namespace weft::physics {

/// Where the contacts part cells that share faces. Collective.
std::vector<partition::Cut> cuts_of(const casefile::Case& input, const partition::Domain& domain);

/// The two sides of a contact on the mesh that was cut, by the facets that this rank owns. Collective.
std::array<std::vector<mesh::CellSide>, 2> sides_of(const casefile::Contact& contact,
                                                    const partition::DofMap& dofs);

/// Whether a third region bridges some contact, so that the faces at its rim have to be tied.
bool has_rims(const mesh::Mesh& mesh);
/// The two sides of that tie.
std::array<std::vector<mesh::CellSide>, 2> sides_of_rims(const mesh::Mesh& mesh);

/// The outer faces of a region or a boundary that this rank owns.
std::vector<mesh::CellSide> outer_sides_of(const mesh::Mesh& mesh, std::span<const Index> labels);

}  // namespace weft::physics
