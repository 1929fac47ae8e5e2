#pragma once

#include <vector>

#include "base/simd.hpp"
#include "case/case.hpp"
#include "partition/domain.hpp"

namespace weft {

/// What a case says about the elements of one label. A `power` has become a source or a flux.
struct LabelSettings {
  Settings settings;
  std::vector<int> boundaries;  ///< for facets, those of the case that set this condition, rising
};

/// Matches a case's regions and boundaries to the mesh, by label. Boundaries with `where` become groups of
/// the mesh. Refuses unknown names, and groups that give one element different data. Collective.
std::vector<LabelSettings> assign_patches(const Case& given, Domain& domain, Simd simd);

}  // namespace weft
