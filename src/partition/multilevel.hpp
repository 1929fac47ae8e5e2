#pragma once

#include <functional>

#include "partition/cluster_graph.hpp"

namespace weft::partition {

struct SplitSettings {
  int at_once = 64;  ///< the most parts that METIS makes, so that its graph does not grow with the job
  int tries = 8;     ///< with different seeds, whose cuts differ by a tenth
};

/// What each part would really cost, given the parts of a rank's nodes. Collective.
using CostOfParts = std::function<std::vector<double>(const Array<int>& parts)>;

/// The part of each of the rank's own nodes: costs in proportion to `sizes`, and short cuts. Parts may be
/// empty. The graph is on one rank, or on one for each part, with the same result. Collective.
///
/// The weights of the nodes are only a guide to the cost, since a part with a long boundary also computes
/// many of its neighbours' cells. `cost`, if given, corrects that.
Array<int> split_clusters(const ClusterGraph& graph, std::span<const double> sizes, const CostOfParts& cost,
                          const SplitSettings& settings = {});

}  // namespace weft::partition
