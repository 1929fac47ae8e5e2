#pragma once

#include <functional>

#include "partition/domain.hpp"

namespace weft::partition {

/// A domain's cells whose labels are `kept`, with their tagged facets and their curvature, to be refined or
/// spread anew. Collective.
mesh::MeshSlice slice_of(const Domain& domain, const std::function<bool(Index label)>& kept);

}  // namespace weft::partition
