#include "solve/ksp.hpp"

#include "base/error.hpp"
#include "base/timer.hpp"

namespace weft {

void watch_true_residual(KSP solver) {
  PetscBool can = PETSC_FALSE;
  check_petsc(
      PetscObjectTypeCompareAny(reinterpret_cast<PetscObject>(solver), &can, KSPCG, KSPGMRES, KSPBCGS, ""));
  if (can == PETSC_TRUE && !has_petsc_option("-ksp_pc_side") && !has_petsc_option("-ksp_norm_type")) {
    check_petsc(KSPSetNormType(solver, KSP_NORM_UNPRECONDITIONED));
  }
}

void check_options(PetscErrorCode code) {
  try {
    check_petsc(code);
  } catch (const RunError& error) {
    throw InputError("bad option for {}", error.what());
  }
}

Krylov::Outcome recorded_solve(KSP solver, double reduction, int max_iterations,
                               const std::function<void()>& solve) {
  std::vector<double> history(std::min(max_iterations, 10000) + 1);
  check_petsc(KSPSetTolerances(solver, reduction, PETSC_DEFAULT, PETSC_DEFAULT, max_iterations));
  check_petsc(KSPSetResidualHistory(solver, history.data(), count_of(history), PETSC_TRUE));
  const Stopwatch watch;
  solve();

  PetscInt iterations = 0;
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  check_petsc(KSPGetIterationNumber(solver, &iterations));
  check_petsc(KSPGetConvergedReason(solver, &reason));
  const PetscReal* kept = nullptr;
  PetscInt length = 0;
  check_petsc(KSPGetResidualHistory(solver, &kept, &length));
  history.resize(length);
  return {static_cast<int>(iterations), reason < 0 ? KSPConvergedReasons[reason] : "", std::move(history),
          watch.seconds()};
}

}  // namespace weft
