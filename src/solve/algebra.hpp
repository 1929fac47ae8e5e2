#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "partition/domain.hpp"

namespace weft {

/// One row of a matrix times `x`, which includes the ghosts.
inline double row_product(const Pattern& pattern, std::span<const double> matrix, Index row,
                          std::span<const double> x) {
  double sum = 0;
  pattern.for_each_entry(row, [&](Index column, std::size_t place) { sum += matrix[place] * x[column]; });
  return sum;
}

inline std::size_t diagonal_place(const Pattern& pattern, Index row) { return pattern.place_of(row, row); }

/// The sum of `entry(row)` over all ranks' rows. Collective.
template <class Entry>
double sum_of(const Domain& domain, Entry&& entry) {
  std::vector<double> of_thread(domain.tiling.threads());
  parallel_for_each(domain.tiling.threads(), [&](int thread) {
    double sum = 0;
    for (Index row = domain.tiling.thread_start(thread); row < domain.tiling.thread_start(thread + 1);
         ++row) {
      sum += entry(row);
    }
    of_thread[thread] = sum;
  });
  return domain.comm.sum(std::accumulate(of_thread.begin(), of_thread.end(), 0.0));
}

/// The Euclidean norm, likewise.
template <class Entry>
double norm_of(const Domain& domain, Entry&& entry) {
  return std::sqrt(sum_of(domain, [&](Index row) {
    const double value = entry(row);
    return value * value;
  }));
}

}  // namespace weft
