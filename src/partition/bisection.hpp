#pragma once

#include "partition/domain.hpp"

namespace weft::partition {

/// How fine a mesh of simplices is to become. A size is the binary logarithm of a volume or, in 2D, an area.
struct Grading {
  /// At each vertex, ghosts too. A cell is halved until its size is near the mean of its corners', and a new
  /// vertex gets the mean length of its parents'. So cells shrink geometrically towards a point or a line.
  Array<double> sizes;
  Array<int> least_halvings;  ///< of each cell
};

/// The size of each cell of a mesh of simplices, by its corners.
Array<double> sizes_of_cells(const mesh::Mesh& mesh);

/// Refines triangles or tetrahedra by bisecting their longest edges. Children keep their parent's label and
/// its curved shape, old vertices keep their ids, and the result does not depend on the ranks. Collective.
///
/// Each pass marks edges until every cell and face with a marked edge has its longest one marked too, and
/// then splits each at its marked edges, the longest first (Plaza and Carey, 2000). Two cells thus split the
/// face between them alike, and shapes do not degenerate.
mesh::MeshSlice bisect(const Domain& domain, const Grading& grading);

}  // namespace weft::partition
