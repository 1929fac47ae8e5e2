#pragma once

#include <functional>

#include "physics/scalar/problem.hpp"

namespace weft {

/// The fixed values, and elsewhere the initial condition or the start of the nonlinear iteration. Collective.
Array<double> starting_values(const Problem& problem);

/// Calls `improve(u)` once, or until u has converged if the problem is nonlinear. The first `owned` entries
/// of u are this rank's. Collective.
void iterate(const Problem& problem, Index owned, Solution& solution,
             const std::function<void(Array<double>&)>& improve);

/// With `check_only` it stops short of solving. Collective.
Solution solve_steady(const Problem& problem, bool check_only = false);

}  // namespace weft
