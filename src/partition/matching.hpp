#pragma once

#include "partition/cluster_graph.hpp"

namespace weft::partition {

/// How the nodes of a graph merge into those of a coarser one.
struct Matching {
  Index total = 0;
  Array<Index> numbers;  ///< of the own nodes and the ghosts, in the coarser graph
};

/// Heavy-edge matching: light nodes that are closely tied make pairs, and the others join a pair next to
/// them. The result does not depend on how many ranks hold the graph. Collective.
Matching match_nodes(const ClusterGraph& graph);

}  // namespace weft::partition
