#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "base/values.hpp"
#include "partition/domain.hpp"
#include "solve/constraints.hpp"
#include "solve/krylov.hpp"
#include "solve/settings.hpp"

namespace weft {

/// What the solves so far have taken.
struct Convergence {
  int iterations = 0;
  int preconditioners = 0;      ///< how often the matrix was new
  double residual = 0;          ///< of the last solve, over its right-hand side
  std::vector<double> history;  ///< the last solve's residual at each iteration, likewise
  double seconds = 0;           ///< of the iterations, without the set-up
  std::string method, backend;  ///< see `Krylov`
};

/// Tells the user that a residual above the tolerance is the best there can be.
void notice_rounding(double residual, double tolerance);

/// Solves A u = f where some of u is given. Every call is collective.
class LinearSolver {
 public:
  /// `fixed` marks the vertices whose values are given, ghosts too. `matrix` has room for the pattern.
  LinearSolver(const Domain& domain, const SolverSettings& settings, bool symmetric,
               Array<std::uint8_t> fixed, Values matrix, SolverDevice device);

  /// The array that PETSc works on. Fill it with A, then call `accept_matrix`.
  std::span<double> matrix() { return matrix_; }
  /// Takes the fixed vertices' rows and columns out of the matrix, which keeps a symmetric one so.
  void accept_matrix();

  /// `u` comes with the given values and a guess at the others, ghosts too. Throws a `RunError` that says
  /// what to try if the tolerance is not met.
  void solve(std::span<const double> load, Array<double>& u);

  /// A u - f at the owned vertices that are fixed, and 0 at the others: what flows in to keep them so.
  Array<double> reactions(std::span<const double> load, std::span<const double> u) const;

  const Convergence& convergence() const { return convergence_; }

 private:
  void refine(std::span<const double> right_side, Array<double>& u);
  bool at_rounding_level(double residual, std::span<const double> right_side,
                         std::span<const double> u) const;
  [[noreturn]] void give_up(int iterations, const std::string& reason);

  const Domain& domain_;
  bool symmetric_;
  Constraints constraints_;
  Values matrix_;
  Krylov krylov_;
  Convergence convergence_;
  bool noticed_rounding_ = false;
};

}  // namespace weft
