#pragma once

#include <memory>

#include "solve/border.hpp"
#include "solve/linear_solver.hpp"

namespace weft::solve {

/// Solves for corrections with a matrix of small blocks, as of a vector field or of several fields on the
/// same nodes. Small systems in a plane are factorised. Others take multigrid, and are factorised if that
/// stalls. Every call is collective.
class BlockSolver {
 public:
  /// `fixed` marks the unknowns that are given, ghosts too. The setup's coarser spaces are those of one
  /// component, with none fixed. Fixed unknowns may still change by multiples of some `shapes`. The matrix
  /// must outlive the solver.
  BlockSolver(SparseMatrix& matrix, SolverSetup setup, Array<std::uint8_t> fixed,
              std::vector<Array<double>> shapes = {});

  /// Call it when the matrix has been filled. It clears the fixed rows and columns, and scales the components
  /// of a matrix that is not symmetric, since they may be in any units.
  void accept_matrix();
  /// The change of the unknowns, ghosts too, that takes a defect down by `reduction` in the free rows. It is
  /// not finite if the solver has failed.
  Array<double> correction(std::span<const double> defect, double reduction);

  const Convergence& convergence() const { return convergence_; }

 private:
  void start(SolverMethod method);
  void find_scales();
  std::vector<partition::Interpolation> spaces_of_blocks() const;
  Array<double> free_correction(std::span<const double> defect, double reduction);
  Krylov::Outcome iterate(std::span<const double> right_side, std::span<double> solution, double reduction);

  SparseMatrix& matrix_;
  const partition::IndexMap& map_;
  SolverSetup setup_;
  Array<std::uint8_t> fixed_;
  Border border_;
  std::vector<double> scales_;  ///< of each component's rows and columns
  std::unique_ptr<Krylov> krylov_;
  int earlier_builds_ = 0;
  bool smooths_more_ = false;
  Convergence convergence_;
};

}  // namespace weft::solve
