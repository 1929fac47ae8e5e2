#pragma once

#include "physics/meshing.hpp"

namespace weft::physics {

// A wall with fluid on both sides, such as a plate or a sail, is cut open. Each side then has vertices of its
// own, except along the wall's free edges. Both calls are collective.

/// How Euler flow wants its mesh. It refers to the case.
Distribution flow_distribution(const casefile::Case& input);

/// Makes both sides of each cut outer faces in the wall's groups, and returns whether there is any. Refuses
/// walls that shut fluid in.
bool finish_thin_walls(const casefile::Case& input, LoadedMesh& loaded);

}  // namespace weft::physics
