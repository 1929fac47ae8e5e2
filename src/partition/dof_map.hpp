#pragma once

#include "mesh/mesh.hpp"
#include "partition/index_map.hpp"
#include "partition/ranks.hpp"

namespace weft::partition {

/// The degrees of freedom of a field: an `IndexMap`, with the mesh whose vertices they are. That mesh has the
/// cell-to-node lists, each node's position, and an id for each that no partition changes. Assembly, output
/// and checkpoints go by it.
struct DofMap : IndexMap {
  using IndexMap::IndexMap;
  mesh::Mesh mesh;
};

/// A node as any rank can name it.
struct GlobalNode {
  GlobalIndex id;
  Point position;
  int owner;
};

/// The rank that owns each node, ghosts too. Collective.
Array<int> owners_of(const DofMap& dofs);

/// Splits a rank's nodes, which are near each other if their numbers are, over its threads and into tiles,
/// numbers them accordingly, and finds their pattern. `rcm` is off only to measure what it gains. The nodes
/// of each of the `cliques` are coupled as those of a cell are. Collective.
DofMap number_nodes(const Comm& comm, RankPart part, bool rcm, const Lists<Index>& cliques = {});

/// Numbers the nodes anew with such cliques, which may bring new ghosts. Every rank that owns a node of a
/// clique must list it. Returns the cliques in the new numbers. Collective.
Lists<Index> couple_nodes(DofMap& dofs, const Lists<GlobalNode>& cliques);

}  // namespace weft::partition
