#pragma once

#include "partition/cluster_graph.hpp"

namespace weft::partition {

/// Moves nodes across the cuts, to shorten them and to bring the parts to their relative `sizes`. `parts` has
/// the own nodes and the ghosts. `loads`, if given, are what the parts really cost as they stand, in any
/// unit. The result does not depend on how many ranks hold the graph. Collective.
void refine_cuts(const ClusterGraph& graph, std::span<const double> sizes, Array<int>& parts,
                 std::span<const double> loads = {});

/// The same for the sizes alone. Returns whether that has relieved the fullest part. Collective.
bool even_out(const ClusterGraph& graph, std::span<const double> sizes, Array<int>& parts,
              std::span<const double> loads);

}  // namespace weft::partition
