#pragma once

#include <functional>
#include <span>

#include "base/comm.hpp"

namespace weft::solve {

/// Takes a vector to another. Collective.
using VectorMap = std::function<Array<double>(std::span<const double>)>;

struct DirectionSettings {
  double reduction;  ///< of the residual, in the preconditioner's norm
  int max_iterations;
  bool symmetric;
  /// The reduction is from this norm of the residual, if the first is larger, by up to a million times.
  double reference = HUGE_VAL;
};

struct DirectionOutcome {
  Array<double> solution;
  int iterations = 0;
  bool converged = false;
};

/// Solves A x = b from 0 for a matrix that is known only by its `product`, by semi-conjugate directions. For
/// a symmetric one that is the flexible CG method. The preconditioner may change from call to call. It and
/// the solution have ghosts, which b and the products lack. Collective.
DirectionOutcome solve_by_directions(const Comm& comm, const VectorMap& product,
                                     const VectorMap& preconditioner, Array<double> b,
                                     const DirectionSettings& settings);

}  // namespace weft::solve
