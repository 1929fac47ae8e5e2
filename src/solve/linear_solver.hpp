#pragma once

#include <cstdint>
#include <span>

#include "base/values.hpp"
#include "partition/domain.hpp"
#include "solve/constraints.hpp"
#include "solve/refinement.hpp"
#include "solve/settings.hpp"

namespace weft {

/// Solves A u = f where some of u is given. Every call is collective.
class LinearSolver final : public Refinement {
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

 private:
  const SolverSettings& settings() const override { return krylov_.settings(); }
  void clear(Array<double>& u) const override;
  void find_residual(std::span<const double> right_side, std::span<const double> u,
                     std::span<double> residual) const override;
  void find_terms(std::span<const double> right_side, std::span<const double> u,
                  std::span<double> terms) const override;
  Krylov::Outcome correct(std::span<const double> residual, double reduction, int max_iterations,
                          Array<double>& u) override;
  void give_up() override { krylov_.all_ranks_give_up(); }

  const Domain& domain_;
  Constraints constraints_;
  Values matrix_;
  Krylov krylov_;
};

}  // namespace weft
