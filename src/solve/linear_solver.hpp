#pragma once

#include <span>
#include <string>
#include <vector>

#include "solve/constraints.hpp"
#include "solve/krylov.hpp"
#include "solve/resident.hpp"

namespace weft::solve {

/// What the solves so far have taken.
struct Convergence {
  int iterations = 0;
  int preconditioners = 0;      ///< how often one was built
  double residual = 0;          ///< of the last solve, over its right-hand side
  bool met_tolerance = true;    ///< false once a solve has ended above it, at the level of rounding
  std::vector<double> history;  ///< the last solve's residual at each iteration, likewise
  double seconds = 0;           ///< of the iterations, without the set-up
  std::string method, backend;  ///< see `Krylov`
};

/// Tells the user that a residual above the tolerance is the best there can be.
void warn_of_rounding(double residual, double tolerance);

/// Solves A u = f, where Dirichlet conditions may give some of u. By iterative refinement, it runs a Krylov
/// method again from the true residual until that is small against the right-hand side, and also against the
/// flows that it is the sum of. A good conductor or a large transfer coefficient inflates only the first.
/// Every call is collective.
class LinearSolver {
 public:
  /// `fixed` marks the Dirichlet rows of a scalar matrix, ghosts too, or is empty. The matrix must outlive
  /// the solver.
  LinearSolver(SparseMatrix& matrix, SolverSetup setup, Array<std::uint8_t> fixed, UnitFunction unit = {});

  /// Call it when the matrix has been filled, with its `row_sums` if they are known better than from its
  /// entries. It clears the Dirichlet rows and columns, which keeps a symmetric matrix so.
  void accept_matrix(Array<double> sums = {});

  /// The same for values that stay on the solver's device, where they must not change until the next call.
  /// The host fetches them only to build a preconditioner and to judge a `solve`.
  void accept_matrix(Residence& residence, const ResidentMatrix& matrix);

  /// `u` comes with the Dirichlet values and a guess at the others, ghosts too. Throws `NotConverged`, which
  /// says what to try if the tolerance is not met.
  void solve(std::span<const double> load, Array<double>& u);

  /// Roughly the change of u, ghosts too, that removes a defect f - A u from the free rows. It is for
  /// iterations and estimates, so it neither warns nor fails, and leaves what the last solve found.
  Array<double> correction(std::span<const double> defect, double reduction);

  /// Of the last solve: A u - f in the owned Dirichlet rows, and 0 in the others. It is what flows in to keep
  /// them so.
  const Array<double>& reactions() const { return reactions_; }

  /// Likewise, f - A u in the other rows.
  const Array<double>& residual() const { return residual_; }

  const Convergence& convergence() const { return convergence_; }
  const SolverSetup& setup() const { return krylov_.setup(); }

 private:
  /// A residual, and by what factors it is too large for the flows.
  struct Verdict {
    double size;
    double overall;  ///< in the norm
    double in_any_row;
    double negligible;  ///< a change of u that would not matter
  };

  Verdict judge(std::span<const double> load, const PreciseVector& u);
  void refine(std::span<const double> load, std::span<const double> right_side, Array<double>& guess);
  void count(const Krylov::Outcome& pass);
  double rounding_level(std::span<const double> right_side, std::span<const double> u) const;
  [[noreturn]] void fail(int iterations, const std::string& reason);

  SparseMatrix& matrix_;
  const Comm& comm_;
  Constraints constraints_;
  UnitFunction unit_;
  Krylov krylov_;
  Array<double> sums_, residual_, reactions_;
  Convergence convergence_;
};

}  // namespace weft::solve
