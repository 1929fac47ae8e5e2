#include "solve/krylov.hpp"

#include <petscksp.h>

#include <exception>

#include "base/error.hpp"
#include "solve/handle.hpp"
#include "solve/matrix_view.hpp"
#include "solve/petsc.hpp"

namespace weft {
namespace {

#ifdef PETSC_HAVE_HYPRE
constexpr bool has_hypre = true;
#else
constexpr bool has_hypre = false;
#endif
#ifdef PETSC_HAVE_HYPRE_MIXEDINT
constexpr bool has_euclid = false;
#else
constexpr bool has_euclid = true;
#endif
#ifdef PETSC_HAVE_MUMPS
constexpr bool has_mumps = true;
#else
constexpr bool has_mumps = false;
#endif

void set_direct_defaults() {
  if (!has_mumps && !has_petsc_option("-pc_type") && !has_petsc_option("-pc_factor_mat_solver_type")) {
    throw InputError(
        "solver.method = \"direct\" needs MUMPS, which this PETSc lacks. Name another package, as in "
        "solver.petsc = \"-pc_factor_mat_solver_type superlu_dist\" (on one rank, petsc will do), "
        "or build Weft with a PETSc configured --download-mumps.");
  }
  set_petsc_default("-ksp_type", "preonly");
  set_petsc_default("-pc_type", "lu");
  if (has_mumps) set_petsc_default("-pc_factor_mat_solver_type", "mumps");
}

void set_amg_defaults(const Domain& domain, bool symmetric) {
  const bool user_chose = has_petsc_option("-pc_type");
  if (!has_hypre && !user_chose) {
    throw InputError(
        "solver.method = \"amg\" needs hypre, which this PETSc lacks. Choose another preconditioner, as in "
        "solver.petsc = \"-pc_type gamg\", or build Weft with a PETSc configured --download-hypre.");
  }
  set_petsc_default("-ksp_type", symmetric ? "cg" : "gmres");
  set_petsc_default("-pc_type", "hypre");
  const auto set = [](const std::string& name, const char* value) {
    set_petsc_default("-pc_hypre_boomeramg_" + name, value);
  };
  set("coarsen_type", "HMIS");
  set("agg_nl", "1");
  set("interp_type", "ext+i");
  set("P_max", "4");
  set("truncfactor", "0.3");
  // Not 0.5: in flat prisms that is the very ratio of the weak couplings to the strong ones.
  set("strong_threshold", domain.mesh.dimension == 3 ? "0.6" : "0.25");
  set("no_CF", "1");
  if (has_petsc_option("-pc_hypre_boomeramg_relax_type_all")) return;
  // On a matrix that hypre does not coarsen, PETSc 3.24 makes only the downward sweep, and conjugate
  // gradients stall unless that is symmetric. 3.18 is known to be free of this.
  if (symmetric && PETSC_VERSION_GE(3, 19, 0)) return set("relax_type_all", "l1scaled-SOR/Jacobi");
  set("relax_type_down", "l1-Gauss-Seidel");
  set("relax_type_up", "backward-l1-Gauss-Seidel");
  if (symmetric || (!has_euclid && user_chose)) return;
  if (!has_euclid) {
    throw InputError(
        "solver.method = \"amg\" needs hypre's Euclid for convection, which a hypre with mixed 32-bit "
        "and 64-bit indices lacks. Set solver.petsc = \"-pc_type asm -sub_pc_factor_levels 1\", "
        "or build Weft with a PETSc that has 32-bit indices.");
  }
  // Gauss-Seidel diverges on the matrices of strong convection; an incomplete factorisation follows the flow.
  set("smooth_type", "Euclid");
  set("smooth_num_levels", "25");
  set("eu_level", "0");
  // Each rank factorises its own block, which is much the faster, but crashes on a rank with no vertices.
  set("eu_bj", domain.comm.any(domain.mesh.owned == 0) ? "0" : "1");
}

/// Has the solver watch the residual of the equations themselves, if its method can.
void watch_true_residual(KSP solver) {
  PetscBool can = PETSC_FALSE;
  check_petsc(
      PetscObjectTypeCompareAny(reinterpret_cast<PetscObject>(solver), &can, KSPCG, KSPGMRES, KSPBCGS, ""));
  if (can == PETSC_TRUE && !has_petsc_option("-ksp_pc_side") && !has_petsc_option("-ksp_norm_type")) {
    check_petsc(KSPSetNormType(solver, KSP_NORM_UNPRECONDITIONED));
  }
}

}  // namespace

struct Krylov::Objects {
  explicit Objects(const Domain& the_domain) : domain(&the_domain), matrix(the_domain) {}

  // Two solvers cannot be destroyed. hypre 2.26 crashes on a hierarchy with ILU smoothers that was never
  // built, which holds next to no memory. And MUMPS waits for all ranks, when an error may have struck only
  // this one.
  ~Objects() {
    const bool may_be_alone = std::uncaught_exceptions() > 0 && domain->comm.size() > 1 && !all_gave_up;
    if (!was_set_up || may_be_alone) solver.release();
  }

  const Domain* domain;
  SolverSettings settings;
  bool was_set_up = false;
  bool all_gave_up = false;
  MatrixView matrix;
  PetscHandle<Vec, VecDestroy> right_side, solution;
  PetscHandle<KSP, KSPDestroy> solver;
};

Krylov::Krylov(const Domain& domain, const SolverSettings& settings, bool symmetric)
    : objects_(std::make_unique<Objects>(domain)) {
  if (settings.method == SolverMethod::direct) {
    set_direct_defaults();
  } else {
    set_amg_defaults(domain, symmetric);
  }
  Objects& o = *objects_;
  MPI_Comm comm = domain.comm.handle();
  domain.comm.sync();
  for (auto* vector : {&o.right_side, &o.solution}) {
    check_petsc(VecCreateMPIWithArray(comm, 1, domain.mesh.owned, PETSC_DETERMINE, nullptr, vector->renew()));
  }
  check_petsc(KSPCreate(comm, o.solver.renew()));
  check_petsc(KSPSetTolerances(o.solver, settings.tolerance, 0, PETSC_DEFAULT, settings.max_iterations));
  try {
    check_petsc(KSPSetFromOptions(o.solver));
  } catch (const RunError& error) {
    throw InputError("bad option for {}", error.what());
  }
  watch_true_residual(o.solver);

  PetscInt most = 0;
  o.settings = settings;
  check_petsc(KSPGetTolerances(o.solver, &o.settings.tolerance, nullptr, nullptr, &most));
  o.settings.max_iterations = static_cast<int>(most);
}

Krylov::~Krylov() = default;

const SolverSettings& Krylov::settings() const { return objects_->settings; }

std::string Krylov::name() const {
  KSPType method = nullptr;
  PC preconditioner = nullptr;
  PCType kind = nullptr;
  check_petsc(KSPGetType(objects_->solver, &method));
  check_petsc(KSPGetPC(objects_->solver, &preconditioner));
  check_petsc(PCGetType(preconditioner, &kind));
  return fmt::format("{} + {}", method, kind);
}

void Krylov::set_matrix(std::span<double> values) {
  Objects& o = *objects_;
  Mat matrix = o.matrix.of(values, o.domain->comm.handle());
  check_petsc(KSPSetOperators(o.solver, matrix, matrix));
}

void Krylov::all_ranks_give_up() { objects_->all_gave_up = true; }

Krylov::Outcome Krylov::solve(std::span<const double> right_side, std::span<double> solution,
                              double reduction, int max_iterations) {
  Objects& o = *objects_;
  if (!std::exchange(o.was_set_up, true)) release_spare_memory();
  o.domain->comm.sync();
  check_petsc(KSPSetTolerances(o.solver, reduction, PETSC_DEFAULT, PETSC_DEFAULT, max_iterations));
  check_petsc(VecPlaceArray(o.right_side, right_side.data()));
  check_petsc(VecPlaceArray(o.solution, solution.data()));
  std::vector<double> history(std::min(max_iterations, 10000) + 1);
  check_petsc(KSPSetResidualHistory(o.solver, history.data(), count_of(history), PETSC_TRUE));
  check_petsc(KSPSolve(o.solver, o.right_side, o.solution));
  check_petsc(VecResetArray(o.right_side));
  check_petsc(VecResetArray(o.solution));

  PetscInt iterations = 0;
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  check_petsc(KSPGetIterationNumber(o.solver, &iterations));
  check_petsc(KSPGetConvergedReason(o.solver, &reason));
  const PetscReal* kept = nullptr;
  PetscInt length = 0;
  check_petsc(KSPGetResidualHistory(o.solver, &kept, &length));
  history.resize(length);
  return {static_cast<int>(iterations), reason < 0 ? KSPConvergedReasons[reason] : "", std::move(history)};
}

}  // namespace weft
