#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "partition/dof_map.hpp"
#include "physics/patches.hpp"

namespace weft::physics {

/// The nodes on boundaries with a `value`, ghosts too. Where two meet, the later boundary has the node.
class DirichletConditions {
 public:
  /// Collective.
  DirichletConditions(const partition::DofMap& dofs, const std::vector<LabelSettings>& labels, Simd simd);

  /// 1 for each fixed node.
  Array<std::uint8_t> mask() const;
  void apply(double time, std::span<double> u) const;

  /// Calls `visit(label, node)` for each owned node, with the label that fixes it.
  template <class Visit>
  void for_each_owned(Visit&& visit) const {
    for (Index i = 0; i < nodes_.size(); ++i) {
      for (const Index node : nodes_[i]) {
        if (node < dofs_.mesh.owned) visit(fixers_[i], node);
      }
    }
  }

 private:
  const partition::DofMap& dofs_;
  const std::vector<LabelSettings>& labels_;
  Simd simd_;
  std::vector<Index> fixers_;  ///< the labels with a value, the later boundaries last
  Lists<Index> nodes_;         ///< for each of those
};

}  // namespace weft::physics
