#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "solve/block_matrix.hpp"
#include "solve/krylov.hpp"

namespace weft {

/// Sets its second argument from its first. Both have only the owned rows. Collective.
using LinearMap = std::function<void(std::span<const double>, std::span<double>)>;

/// PETSc's solver, as its options choose it, with the caller's product. Every call is collective.
class BlockKrylov {
 public:
  /// Without a `preconditioner`, PETSc makes one from `matrix`.
  BlockKrylov(BlockMatrix& matrix, LinearMap product, LinearMap preconditioner = {});
  ~BlockKrylov();
  BlockKrylov(const BlockKrylov&) = delete;
  BlockKrylov& operator=(const BlockKrylov&) = delete;

  /// Such as "gmres + asm". `own` names the caller's preconditioner.
  std::string name(std::string_view own = "default") const;

  /// Has the next solve make its preconditioner again.
  void accept_matrix();

  /// Replaces them by the options -ksp_rtol and -ksp_max_it, where those are given.
  static void override_limits(double& tolerance, int& max_iterations);

  /// From a zero guess.
  Krylov::Outcome solve(std::span<const double> right_side, std::span<double> solution, double reduction,
                        int max_iterations);

 private:
  struct Objects;
  std::unique_ptr<Objects> objects_;
};

}  // namespace weft
