#pragma once

#include "solve/rank_rows.hpp"

// The interpolations of smoothed aggregation (Vaněk, Mandel and Brezina, 1996), for symmetric matrices. Each
// function is collective.
namespace weft::solve {

/// For a scalar matrix that nearly annihilates constants.
RankRows smoothed_aggregation(const Comm& comm, const RankView& matrix);

/// The vectors that a matrix nearly annihilates, and the nodes, whose unknowns stay together.
struct NearNullSpace {
  /// The matrix's own or, if it has none, a constant in each component.
  static NearNullSpace of(const SparseMatrix& matrix);
  /// Makes it that of a coarser space whose unknowns are some of these, as with a lower order.
  void inject(const RankView& interpolation);

  Array<Index> first_unknown;  ///< [node], and the end of the last
  std::vector<Array<double>> vectors;
  bool is_constants = false;  ///< whether each lies in one component, so that an aggregate keeps those apart
};

/// The coarse space holds those vectors, and `space` becomes the coarse matrix's.
RankRows smoothed_aggregation(const Comm& comm, const RankView& matrix, NearNullSpace& space);

/// Its two halves. Couplings between components that are not symmetric would spoil the second.
RankRows plain_aggregation(const Comm& comm, const RowsView& matrix, NearNullSpace& space);
RankRows smoothed(const Comm& comm, const RankView& matrix, const RankView& tentative);

}  // namespace weft::solve
