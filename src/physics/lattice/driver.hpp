#pragma once

#include <nlohmann/json_fwd.hpp>

#include "io/output_folder.hpp"
#include "physics/lattice/problem.hpp"
#include "solve/linear_solver.hpp"

namespace weft {

// All calls are collective.

/// Cycles until the tolerance is met. Throws a `RunError` that says what to try if it is not.
Convergence converge(GridSolver& solver, const SolverSettings& settings);

/// Solves a problem, stages its files, and returns its part of the summary.
nlohmann::ordered_json run_lattice(const LatticeProblem& problem, Timings& timings, OutputFolder& folder,
                                   Effort& effort);

/// Makes every check of a run that needs no solve.
void check_lattice(const LatticeProblem& problem);

}  // namespace weft
