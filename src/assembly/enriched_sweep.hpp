#pragma once

#include "assembly/cell_runs.hpp"
#include "base/simd.hpp"
#include "expression/program.hpp"

namespace weft::assembly {

/// The coefficients of the bilinear form grad v . (K grad w + a w) + v (b . grad w + c w), and of the load
/// f v + F . grad v.
enum LinearTerm : std::uint8_t {
  term_k = 0,
  term_a = 6,
  term_b = 9,
  term_c = 12,
  term_f = 13,
  term_flux = 14,
  term_count = 17
};

enum class EnrichedPass : std::uint8_t {
  load,
  product,     ///< with the operand as w
  transposed,  ///< with the operand as v
  diagonal,    ///< the symmetric part's block at each node that is no corner, by `symmetric_place`
  energy       ///< the symmetric part on the operand, for each cell
};

/// The hot loop's view of one run.
struct EnrichedSweep {
  const mesh::Mesh& mesh;
  const CellRun& run;
  const RunRule& rule;
  const expression::Program& program;
  EnrichedPass pass;
  int width;
  bool is_stabilised;
  std::span<const double> u, operand;
  Index first_node, end_node;  ///< those whose sums it may write
  double* sums;                ///< for `energy`, of the run's block
  Simd simd;
};

void sweep_enriched(const EnrichedSweep& sweep);

}  // namespace weft::assembly
