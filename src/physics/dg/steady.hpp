#pragma once

#include "physics/dg/problem.hpp"

namespace weft {

/// The first iterate of a steady case, ghosts too. Collective.
Array<double> starting_coefficients(const DgProblem& problem);

/// Its `u` is the coefficients. Collective.
Solution solve_steady(DgProblem& problem);

}  // namespace weft
