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
};

/// The coarse space holds those vectors, and `space` becomes the coarse matrix's.
RankRows smoothed_aggregation(const Comm& comm, const RankView& matrix, NearNullSpace& space);

/// The same without the smoothing, which a matrix with convection or a saddle point would spoil.
RankRows plain_aggregation(const Comm& comm, const RowsView& matrix, NearNullSpace& space);

}  // namespace weft::solve
