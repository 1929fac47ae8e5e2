#include "mesh/untangle.hpp"

#include <set>

#include "base/point.hpp"
#include "mesh/curvature.hpp"
#include "mesh/validity.hpp"

namespace weft::mesh {
namespace {

/// `listed` is in the block's own order of nodes, which may be incomplete.
bool folds(const SecondOrderBlock& block, const NodePoints& listed) {
  const NodeOrder& complete = quadratic_nodes(block.shape);
  NodePoints nodes = displacements_of(block.shape, block.order, listed);
  for (int k = 0; k < complete.size; ++k) {
    for (int r = 0; r < corners_of(block.shape); ++r) {
      if (has_corner(complete.parents[k], r))
        nodes[k] = nodes[k] + 1.0 / std::popcount(complete.parents[k]) * listed[r];
    }
  }
  return is_folded(block.shape, nodes);
}

}  // namespace

// Moving a node may fold a neighbour, so the passes go on. The later ones make cells quite straight.
Index untangle(MeshSlice& slice) {
  constexpr int gentle_passes = 6, most_passes = 20;
  std::set<const GlobalIndex*> changed;
  bool has_moved = true;
  for (int pass = 0; pass < most_passes && std::exchange(has_moved, false); ++pass) {
    const double share = pass < gentle_passes ? 0.3 : 1;
    for (const SecondOrderBlock& block : slice.second_order) {
      if (dimension_of(block.shape) < slice.dimension) continue;
      for (std::size_t first = 0; first < block.nodes.size(); first += block.order.size) {
        const GlobalIndex* ids = &block.nodes[first];
        NodePoints listed{};
        for (int k = 0; k < block.order.size; ++k) listed[k] = slice.points[ids[k]];
        if (!folds(block, listed)) continue;
        for (int k = corners_of(block.shape); k < block.order.size; ++k)
          slice.points[ids[k]] = listed[k] - share * displacement_of(listed, k, block.order.parents[k]);
        changed.insert(ids);
        has_moved = true;
      }
    }
  }
  return count_of(changed);
}

}  // namespace weft::mesh
