#pragma once

#include "partition/cluster_graph.hpp"

namespace weft::partition {

/// Whether so many nodes are enough to cut smoothly into parts of these sizes.
bool is_fine_enough(Index nodes, std::span<const double> sizes);

/// The part of each node of a graph that one rank holds, from METIS. `sizes` are relative.
std::vector<int> split_by_metis(const ClusterGraph& graph, std::span<const double> sizes, int seed = 0);

}  // namespace weft::partition
