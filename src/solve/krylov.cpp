#include "solve/krylov.hpp"

#include <petscksp.h>

#include <exception>
#include <limits>

#include "base/error.hpp"
#include "solve/petsc.hpp"

namespace weft {
namespace {

template <class Object, PetscErrorCode (*Destroy)(Object*)>
class Handle {
 public:
  Handle() = default;
  ~Handle() { static_cast<void>(Destroy(&object_)); }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  operator Object() const { return object_; }
  /// Where PETSc is to put a new object.
  Object* renew() {
    check_petsc(Destroy(&object_));
    return &object_;
  }
  void abandon() { object_ = nullptr; }

 private:
  Object object_ = nullptr;
};

/// PETSc's indices may be wider than Weft's, and it renumbers some in place. The spare entry keeps an empty
/// list from being a null pointer.
template <class Convert = std::identity>
Array<PetscInt> for_petsc(const Array<Index>& indices, Convert convert = {}) {
  Array<PetscInt> copy(indices.size() + 1);
  std::ranges::transform(indices, copy.begin(), convert);
  return copy;
}

void set_defaults(SolverMethod method, const Domain& domain, bool symmetric) {
  if (method == SolverMethod::direct) {
    set_petsc_default("-ksp_type", "preonly");
    set_petsc_default("-pc_type", "lu");
    set_petsc_default("-pc_factor_mat_solver_type", "mumps");
    return;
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
  set("relax_type_down", "l1-Gauss-Seidel");
  set("relax_type_up", "backward-l1-Gauss-Seidel");
  if (symmetric) return;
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
  // Two solvers cannot be destroyed. hypre 2.26 crashes on a hierarchy with ILU smoothers that was never
  // built, which holds next to no memory. And MUMPS waits for all ranks, when an error may have struck only
  // this one.
  ~Objects() {
    if (!was_set_up || (std::uncaught_exceptions() > 0 && domain->comm.size() > 1)) solver.abandon();
  }

  const Domain* domain = nullptr;
  SolverSettings settings;
  bool was_set_up = false;
  Array<PetscInt> inner_starts, inner_columns, outer_starts, outer_columns;
  Handle<Mat, MatDestroy> matrix;
  Handle<Vec, VecDestroy> right_side, solution;
  Handle<KSP, KSPDestroy> solver;
};

Krylov::Krylov(const Domain& domain, const SolverSettings& settings, bool symmetric)
    : objects_(std::make_unique<Objects>()) {
  if (domain.vertices > std::numeric_limits<PetscInt>::max()) {
    throw InputError(
        "{}: {} unknowns are too many for this PETSc, whose indices have {} bits. Use one configured "
        "--with-64-bit-indices.",
        domain.mesh.name, domain.vertices, 8 * sizeof(PetscInt));
  }
  Objects& o = *objects_;
  o.domain = &domain;
  o.inner_starts = for_petsc(domain.pattern.inner.starts);
  o.inner_columns = for_petsc(domain.pattern.inner.items);
  o.outer_starts = for_petsc(domain.pattern.outer.starts);

  MPI_Comm comm = domain.comm.handle();
  domain.comm.sync();
  for (auto* vector : {&o.right_side, &o.solution}) {
    check_petsc(VecCreateMPIWithArray(comm, 1, domain.mesh.owned, PETSC_DETERMINE, nullptr, vector->renew()));
  }
  check_petsc(KSPCreate(comm, o.solver.renew()));
  check_petsc(KSPSetTolerances(o.solver, settings.tolerance, 0, PETSC_DEFAULT, settings.max_iterations));
  set_defaults(settings.method, domain, symmetric);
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

// A new wrapper costs little, and leaves PETSc nothing cached from the old values.
void Krylov::set_matrix(std::span<double> values) {
  Objects& o = *objects_;
  const Domain& domain = *o.domain;
  const Index rows = domain.mesh.owned;
  Array<PetscInt> outer_columns = for_petsc(domain.pattern.outer.items, [&](Index ghost) {
    return static_cast<PetscInt>(domain.ghost_rows[ghost - rows]);
  });
  domain.comm.sync();
  if (domain.comm.size() == 1) {
    check_petsc(MatCreateSeqAIJWithArrays(domain.comm.handle(), rows, rows, o.inner_starts.data(),
                                          o.inner_columns.data(), values.data(), o.matrix.renew()));
  } else {
    check_petsc(MatCreateMPIAIJWithSplitArrays(
        domain.comm.handle(), rows, rows, PETSC_DETERMINE, PETSC_DETERMINE, o.inner_starts.data(),
        o.inner_columns.data(), values.data(), o.outer_starts.data(), outer_columns.data(),
        values.data() + domain.pattern.inner.items.size(), o.matrix.renew()));
  }
  check_petsc(KSPSetOperators(o.solver, o.matrix, o.matrix));
  o.outer_columns = std::move(outer_columns);
}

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
