#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "partition/domain.hpp"
#include "physics/patches.hpp"

namespace weft {

/// The vertices on boundaries with a `value`, ghosts too. Where two meet, the later boundary has the vertex.
class FixedValues {
 public:
  /// Collective.
  FixedValues(const Domain& domain, const std::vector<LabelSettings>& labels, Simd simd);

  /// 1 for each fixed vertex.
  Array<std::uint8_t> mask() const;
  void apply(double time, std::span<double> u) const;

  /// For each label, the sum of `values` over the owned vertices that it fixes, on all ranks. Collective.
  std::vector<double> sums(std::span<const double> values) const;

 private:
  const Domain& domain_;
  const std::vector<LabelSettings>& labels_;
  Simd simd_;
  std::vector<Index> fixers_;  ///< the labels with a value, the later boundaries last
  Lists<Index> vertices_;      ///< for each of those
};

}  // namespace weft
