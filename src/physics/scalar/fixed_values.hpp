#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "case/case.hpp"
#include "partition/domain.hpp"
#include "physics/patches.hpp"

namespace weft {

/// The vertices on boundaries with a `value`, ghosts too. Where two meet, the later boundary has the vertex.
class FixedValues {
 public:
  /// Collective.
  FixedValues(const Case& given, const Domain& domain, const std::vector<LabelSettings>& labels, Simd simd);

  /// 1 for each fixed vertex.
  Array<std::uint8_t> mask() const;
  void apply(double time, std::span<double> u) const;

  /// For each of the case's boundaries, the sum of `values` over its owned vertices on all ranks. Collective.
  std::vector<double> sums(std::span<const double> values) const;

 private:
  const Case& case_;
  const Domain& domain_;
  Simd simd_;
  Lists<Index> vertices_;  ///< by boundary
};

}  // namespace weft
