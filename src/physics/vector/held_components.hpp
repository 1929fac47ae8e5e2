#pragma once

#include <deque>

#include "physics/scalar/dirichlet.hpp"

namespace weft::physics {

/// The components of a vector field that its boundaries give. Vectors are [node][component], ghosts too.
class HeldComponents {
 public:
  /// For each component, a "value" on the labels that hold it. Where two meet, that with the greater last
  /// entry of `boundaries` has the node. The axis of an axisymmetric mesh holds the first at 0. Collective.
  HeldComponents(const partition::DofMap& dofs, std::vector<std::vector<LabelSettings>> labels, Simd simd);

  bool holds(Index label, int component) const {
    return labels_[component][label].settings.contains("value");
  }
  const DirichletConditions& of(int component) const { return conditions_[component]; }
  /// 1 for each unknown that is held.
  Array<std::uint8_t> mask() const;
  void apply(double time, std::span<double> u) const;

 private:
  std::vector<std::vector<LabelSettings>> labels_;
  std::deque<DirichletConditions> conditions_;
};

}  // namespace weft::physics
