#pragma once

#include "partition/domain.hpp"

namespace weft {

/// The connected parts of a mesh.
struct Bodies {
  Index count = 0;
  Array<Index> of_vertex;  ///< ghosts too
};

/// Collective.
Bodies find_bodies(const Domain& domain);

}  // namespace weft
