#pragma once

#include <cstdint>

#include "assembly/plan.hpp"
#include "assembly/weak_form.hpp"
#include "expression/evaluator.hpp"
#include "kernels/reference.hpp"

namespace weft {

/// Elements are integrated, and their coefficients evaluated, this many at a time.
inline constexpr int chunk_size = 32;
inline constexpr int samples_per_chunk = chunk_size * (max_points + 1);

/// The hot loop's view of one run in one tile.
struct Sweep {
  const std::uint16_t* records;
  Index count;
  /// Of the tile's vertices: [vertex][x, y, z, u], and [vertex][flow, rate].
  std::array<const double*, 2> variables;
  double* coupling_sums;
  double* vertex_sums;
  const CompiledIntegrand* integrand;
  Evaluator* evaluator;
};

/// Gathers, integrates and scatters a run.
void sweep(Simd simd, Shape shape, Storage storage, const Sweep& run);

/// `values[i] = buffer[sources[i]]`
void copy_out(Simd simd, const double* buffer, const std::uint16_t* sources, double* values,
              std::size_t count);

}  // namespace weft
