#pragma once

#include <string>
#include <vector>

#include "base/array.hpp"
#include "mesh/block.hpp"
#include "mesh/groups.hpp"
#include "mesh/node_table.hpp"

namespace weft::mesh {

/// The two vertices of the coarser mesh that a vertex lies midway between: the ends of an edge, or of a
/// diagonal of a face or cell. An old vertex has itself twice.
using Parents = std::array<GlobalIndex, 2>;
/// For each refinement in turn, the parents of the vertices that it left. The ranks hold consecutive pieces.
using Lineage = std::vector<Array<Parents>>;

/// Elements of second order, complete or not, with their nodes as a file lists them.
struct SecondOrderBlock {
  Shape shape;
  NodeOrder order;
  Array<GlobalIndex> nodes;  ///< [element][node]
};

using SecondOrderBlocks = std::vector<SecondOrderBlock>;

/// The nodes of one kind of such elements, to append to.
inline Array<GlobalIndex>& nodes_of_kind(SecondOrderBlocks& blocks, Shape shape, const NodeOrder& order) {
  for (SecondOrderBlock& block : blocks) {
    if (block.shape == shape && block.order.size == order.size) return block.nodes;
  }
  return blocks.emplace_back(SecondOrderBlock{shape, order, {}}).nodes;
}

/// One rank's piece of a mesh as it was read or generated, before it is partitioned. The pieces may be of any
/// size: a text file leaves everything on the root. A rank's cells need not touch its vertices.
struct MeshSlice {
  // The same on all ranks.
  std::string name;   ///< for messages
  int dimension = 0;  ///< 2 or 3: elements of this dimension are cells, those of one less are tagged facets
  std::vector<Group> groups;  ///< only those of cells and of facets
  std::vector<Label> labels;

  /// The ranks' points, one after the other, are the file's vertices in the file's order. All are finite.
  Array<Point> points;
  /// Corners are positions in that whole list. Cells may be mirrored; each is listed once. A facet may be
  /// listed several times, with different labels.
  Blocks<GlobalIndex> blocks;
  Lineage lineage{};

  /// A reader lists its elements of second order here too, and `find_curvature` turns them into the table.
  SecondOrderBlocks second_order{};
  Curvature curvature{};
  bool above_second_order = false;  ///< on this rank; such elements are read by their corners
  bool axisymmetric = false;        ///< the file's types of element say so
};

}  // namespace weft::mesh
