#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "partition/domain.hpp"
#include "solve/settings.hpp"

namespace weft {

/// PETSc's solver, on a matrix whose values stay where assembly put them. Every call is collective.
class Krylov {
 public:
  /// `fixed` marks the rows whose values are given.
  Krylov(const Domain& domain, const SolverSettings& settings, bool symmetric,
         std::span<const std::uint8_t> fixed, SolverDevice device);
  ~Krylov();
  Krylov(const Krylov&) = delete;
  Krylov& operator=(const Krylov&) = delete;

  /// The settings, after any PETSc options that override them.
  const SolverSettings& settings() const;
  /// Such as "cg + hypre".
  const std::string& name() const;
  /// What carries the iterations out: "petsc" itself, or Weft's "threads" or "device".
  const std::string& backend() const;

  /// `values` must last until the next call. The preconditioner is rebuilt at the next solve.
  void set_matrix(std::span<double> values);

  struct Outcome {
    int iterations = 0;
    std::string failure;          ///< PETSc's reason, if it gave up
    std::vector<double> history;  ///< the norm of the residual at each iteration
    double seconds = 0;           ///< without the set-up
  };
  /// Solves from a zero guess until the residual has fallen by `reduction`. A slow solve may return
  /// earlier with no failure, to be continued from its residual.
  Outcome solve(std::span<const double> right_side, std::span<double> solution, double reduction,
                int max_iterations);

  /// Promises that every rank is about to throw, so that the solver's memory can be freed on the way.
  void all_ranks_give_up();

 private:
  struct Objects;
  std::unique_ptr<Objects> objects_;
};

}  // namespace weft
