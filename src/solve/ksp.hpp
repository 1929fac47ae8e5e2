#pragma once

#include <petscksp.h>

#include <functional>

#include "solve/handle.hpp"
#include "solve/krylov.hpp"

namespace weft {

// What every use of PETSc's Krylov methods needs.

/// As `check_petsc`, for a call that reads the user's options.
void check_options(PetscErrorCode code);

/// Has the solver watch the residual of the equations themselves, if its method can.
void watch_true_residual(KSP solver);

/// Sets the solver's limits, calls `solve`, which must run it, and returns what happened.
Krylov::Outcome recorded_solve(KSP solver, double reduction, int max_iterations,
                               const std::function<void()>& solve);

}  // namespace weft
