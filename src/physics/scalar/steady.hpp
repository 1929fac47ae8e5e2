#pragma once

#include "physics/scalar/discretisation.hpp"
#include "physics/scalar/floating.hpp"
#include "physics/scalar/range.hpp"

namespace weft::physics {

/// Solves A u = f. Collective.
Solution solve_steady(Discretisation& system);

/// Makes every check of that which needs no solve. Collective.
void check_steady(Discretisation& system);

// Its parts, for a field that is solved with others.

/// If the steady state is where a transient starts.
void refuse_floating_start(const Problem& problem, const FloatingBodies& floating);
/// Gives a solution that has just been solved for its reactions and its balance.
void measure_steady(Discretisation& system, Solution& solution);
/// Applies `discretization.bounded`, and returns the range of u that results.
expression::Interval bound_steady(Discretisation& system, Solution& solution, AllowedRange& allowed);
/// Does that, and warns of what is doubtful in it.
void judge_steady(Discretisation& system, Solution& solution, FloatingBodies& floating);

}  // namespace weft::physics
