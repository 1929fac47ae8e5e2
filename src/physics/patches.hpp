#pragma once

#include <vector>

#include "base/simd.hpp"
#include "casefile/case.hpp"
#include "partition/domain.hpp"

namespace weft::physics {

/// What a case says about the elements of one label. A `power` has become a source or a flux.
struct LabelSettings {
  casefile::Settings settings;
  std::vector<int> boundaries;  ///< for facets, those of the case that set this condition, rising
};

/// The labels of the regions or the boundaries that have a name or number, rising. There may be none.
std::vector<Index> labels_called(const mesh::Mesh& mesh, int dimension, const std::string& name);

/// Likewise, but a name with no elements is refused. `place` starts the message.
std::vector<Index> labels_of(const mesh::Mesh& mesh, int dimension, const std::string& name,
                             const std::string& place);

/// Those of all the boundaries that a patch lists as its `faces`.
std::vector<Index> labels_of_faces(const mesh::Mesh& mesh, const casefile::Patch& patch);

/// Those of the region or, if there is none of that name, of the boundary.
std::vector<Index> labels_of_group(const mesh::Mesh& mesh, const std::string& name, const std::string& place);

/// The same, but a boundary that has that title wins over a region that has only that number.
std::vector<Index> labels_to_report(const mesh::Mesh& mesh, const std::string& name,
                                    const std::string& place);

/// Makes the boundaries that have `where` or `faces` groups of the mesh. Collective.
void add_boundaries(const casefile::Case& input, partition::Domain& domain, Simd simd);

/// The settings of each label of cells. Collective.
std::vector<LabelSettings> assign_materials(const casefile::Case& input, const partition::DofMap& dofs);

/// After that, matches a case's regions and boundaries to the mesh, by label. Refuses unknown names, and
/// groups that give one element different data. Collective.
std::vector<LabelSettings> assign_patches(const casefile::Case& input, const partition::DofMap& dofs);

/// Both, for the domain's own vertices.
inline std::vector<LabelSettings> assign_patches(const casefile::Case& input, partition::Domain& domain,
                                                 Simd simd) {
  add_boundaries(input, domain, simd);
  return assign_patches(input, domain);
}

}  // namespace weft::physics
