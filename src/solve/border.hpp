#pragma once

#include "solve/sparse_matrix.hpp"

namespace weft::solve {

/// Sets of unknowns that change only as one, each by a multiple of its shape. The sum of a set's equations,
/// weighted by the shape, finds that multiple. A solver takes them all as fixed, and this adds the rest by
/// elimination, for one more solve for each shape and matrix. Every call is collective.
class Border {
 public:
  /// The shapes have their ghosts.
  explicit Border(std::vector<Array<double>> shapes) : shapes_(std::move(shapes)) {}

  /// While the matrix still has the fixed rows and columns.
  void take(const SparseMatrix& matrix);
  /// `solve` gives the correction for a defect, with ghosts, while the sets are fixed.
  void eliminate(const Comm& comm, const std::function<Array<double>(std::span<const double> defect)>& solve);
  /// Moves the sets in such a correction, and the other unknowns with them.
  void complete(const Comm& comm, std::span<const double> defect, std::span<double> correction) const;

 private:
  std::vector<Array<double>> shapes_;
  std::vector<Array<double>> columns_;  ///< the matrix times each shape
  std::vector<Array<double>> rows_;     ///< each shape times this rank's rows, with ghost columns
  std::vector<Array<double>>
      responses_;  ///< Each changes the equation of its set by 1, and of no earlier set.
};

}  // namespace weft::solve
