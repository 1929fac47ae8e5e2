#include "solve/attempt.hpp"

#include <fmt/core.h>

#include "base/timer.hpp"

namespace weft::solve {
namespace {

/// Has the solver watch the residual of the equations themselves, if its method can.
void watch_true_residual(KSP solver, const SolverOptions& options) {
  PetscBool can = PETSC_FALSE;
  check_petsc(
      PetscObjectTypeCompareAny(reinterpret_cast<PetscObject>(solver), &can, KSPCG, KSPGMRES, KSPBCGS, ""));
  if (can == PETSC_TRUE && !options.has("-ksp_pc_side") && !options.has("-ksp_norm_type"))
    check_petsc(KSPSetNormType(solver, KSP_NORM_UNPRECONDITIONED));
}

Shell::Map on_host(const LinearMap& map) {
  return [&map](const Workspace::Vector& x, const Workspace::Vector& y) {
    map({numbers_of(x), numbers_of(x) + x.size}, {numbers_of(y), numbers_of(y) + y.size});
  };
}

}  // namespace

Attempt::Attempt(SparseMatrix& matrix, const SolverSetup& setup, const Plan& plan)
    : matrix_(matrix),
      comm_(matrix.map().comm),
      setup_(setup),
      plan_(plan),
      own_product_(comm_, setup.product),
      own_preconditioner_(comm_, setup.preconditioner),
      signal_monitor_(matrix.map()) {
  if (plan.route == Route::petsc || plan.route == Route::petsc_levels) {
    for (const partition::Interpolation& space : plan.spaces)
      make_petsc_matrix(comm_, rows_of(comm_, space).view(), interpolations_.emplace_back().renew());
  }
  if (plan.route == Route::own_maps && !own_preconditioner_) schwarz_.emplace(matrix);
  make_preconditioner();
  make_solver();
  if (plan.workspace != nullptr) {
    shell_.emplace(comm_, *plan.workspace, system(), solver_);
    backend_ = comm_.any(plan.workspace->is_device()) ? "device" : "threads";
  } else {
    const auto size = static_cast<PetscInt>(matrix.map().owned_size());
    for (auto* vector : {&input_, &output_})
      check_petsc(VecCreateMPIWithArray(comm_.handle(), matrix.block_size(), size, PETSC_DETERMINE, nullptr,
                                        vector->renew()));
    backend_ = own_product_ ? "threads" : "petsc";
  }
  set_name();
}

void Attempt::set_name() {
  KSPType method = nullptr;
  PCType kind = nullptr;
  check_petsc(KSPGetType(solver_, &method));
  check_petsc(PCGetType(preconditioner_, &kind));
  if (plan_.route == Route::own_levels && (!hierarchy_ || hierarchy_->has_own_levels()))
    kind = plan_.spaces.empty() ? "aggregation" : PCMG;
  name_ = fmt::format("{} + {}", method, own_preconditioner_ ? setup_.preconditioner_name.c_str() : kind);
}

// Two solvers cannot be destroyed. hypre 2.26 crashes on a hierarchy with ILU smoothers that was never
// built, which holds next to no memory. And MUMPS waits for all ranks, when an error may have struck only
// this one.
Attempt::~Attempt() {
  const bool may_be_alone = std::uncaught_exceptions() > 0 && comm_.size() > 1 && !all_gave_up_;
  if (was_built_ && !may_be_alone) return;
  solver_.release();
  preconditioner_.release();
}

void Attempt::read_limits(SolverSettings& settings) const {
  PetscInt most = 0;
  check_petsc(KSPGetTolerances(solver_, &settings.tolerance, nullptr, nullptr, &most));
  settings.max_iterations = static_cast<int>(most);
}

void Attempt::make_preconditioner() {
  const std::string prefix = setup_.options.prefix() + (plan_.route == Route::own_levels ? "mg_coarse_" : "");
  comm_.sync();
  check_petsc(PCCreate(comm_.handle(), preconditioner_.renew()));
  check_petsc(PCSetOptionsPrefix(preconditioner_, prefix.empty() ? nullptr : prefix.c_str()));
  if (const Index coarser = count_of(interpolations_); coarser > 0) {
    check_petsc(PCSetType(preconditioner_, PCMG));
    check_petsc(PCMGSetLevels(preconditioner_, coarser + 1, nullptr));
    check_petsc(PCMGSetGalerkin(preconditioner_, PC_MG_GALERKIN_BOTH));
    for (Index i = 0; i < coarser; ++i)
      check_petsc(PCMGSetInterpolation(preconditioner_, coarser - i, interpolations_[i]));
  }
  if (plan_.route == Route::cholesky) {
    check_petsc(PCSetType(preconditioner_, PCCHOLESKY));
    check_petsc(PCFactorSetMatOrderingType(preconditioner_, MATORDERINGND));
    check_petsc(PCFactorSetZeroPivot(preconditioner_, 0));  // PETSc's own limit depends on the units.
  } else if (own_preconditioner_) {
    own_preconditioner_.install(preconditioner_);
  } else {
    check_options(PCSetFromOptions(preconditioner_));
  }
}

void Attempt::make_solver() {
  const std::string& prefix = setup_.options.prefix();
  check_petsc(KSPCreate(comm_.handle(), solver_.renew()));
  if (plan_.workspace == nullptr) check_petsc(KSPSetPC(solver_, preconditioner_));
  check_petsc(KSPSetOptionsPrefix(solver_, prefix.empty() ? nullptr : prefix.c_str()));
  check_petsc(KSPSetSkipPCSetFromOptions(solver_, PETSC_TRUE));
  check_petsc(
      KSPSetTolerances(solver_, setup_.settings.tolerance, 0, PETSC_DEFAULT, setup_.settings.max_iterations));
  check_options(KSPSetFromOptions(solver_));
  watch_true_residual(solver_, setup_.options);
  if (plan_.workspace == nullptr) signal_monitor_.install(solver_);
}

Shell::System Attempt::system() {
  using Vector = Workspace::Vector;
  const Index rows = checked_count(matrix_.map().owned_size(), "unknowns");
  if (plan_.route != Route::own_maps) {
    return {rows,
            [this](const Vector& x, const Vector& y) {
              drifted_ ? drifted_->multiply(1, x, nullptr, y) : hierarchy_->multiply(x, y);
            },
            [this](const Vector& b, const Vector& x) { hierarchy_->cycle(b, x); }};
  }
  if (own_preconditioner_) return {rows, on_host(setup_.product), on_host(setup_.preconditioner)};
  return {rows, on_host(setup_.product),
          [this](const Vector& b, const Vector& x) { schwarz_->apply(numbers_of(b), numbers_of(x)); }};
}

template <class Use>
void Attempt::with_rows(Use&& use) const {
  if (comm_.size() > 1 || matrix_.block_size() > 1) return use(rows_of(matrix_).view());
  use(RankView{
      {matrix_.pattern().diagonal, matrix_.values(), matrix_.resident ? &matrix_.resident->values : nullptr},
      Columns(comm_, matrix_.map().rows())});
}

void Attempt::build() {
  matrix_.fetch();
  if (plan_.workspace == nullptr) return build_in_petsc();
  if (schwarz_) schwarz_->factorise();
  if (plan_.route != Route::own_maps) build_levels();
  was_built_ = true;
}

void Attempt::build_levels() {
  hierarchy_.reset();
  drifted_.reset();
  if (was_built_) make_preconditioner();
  if (plan_.route == Route::petsc_levels) {
    hierarchy_.emplace(comm_, *plan_.workspace, matrix_.for_petsc(), preconditioner_, setup_.symmetric,
                       plan_.sweeps);
    preconditioner_.renew();
    return release_spare_memory();
  }
  OwnLevels own{.spaces = plan_.spaces,
                .aggregates = setup_.symmetric || setup_.factorised > 0,
                .factorised = setup_.factorised,
                .pressure_smoothing = setup_.pressure_smoothing};
  if (matrix_.block_size() > 1)
    own.near_null_space.emplace(NearNullSpace::of(matrix_)).is_constants = !setup_.symmetric;
  with_rows([&](const RankView& rows) {
    hierarchy_.emplace(comm_, *plan_.workspace, rows, std::move(own), preconditioner_, setup_.symmetric,
                       plan_.sweeps);
  });
  set_name();
  preconditioner_.renew();
}

// Each scalar matrix gets new objects: PCMG would take its products with the last one to be reusable, and
// crash. Blocks stay in one PETSc matrix, whose factors keep their pattern.
void Attempt::build_in_petsc() {
  Mat values = matrix_.for_petsc();
  if (!std::exchange(was_built_, true)) {
    release_spare_memory();
  } else if (matrix_.block_size() == 1) {
    solver_.renew();
    make_preconditioner();
    make_solver();
  }
  if (matrix_.block_size() > 1 &&
      name_.ends_with(PCGAMG)) {  // which takes no matrix that is stored in blocks
    MatNullSpace near_null_space = nullptr;
    check_petsc(MatGetNearNullSpace(values, &near_null_space));
    check_petsc(MatConvert(values, MATAIJ, MAT_INITIAL_MATRIX, without_blocks_.renew()));
    check_petsc(MatSetNearNullSpace(values = without_blocks_, near_null_space));
  }
  check_petsc(
      KSPSetOperators(solver_, own_product_ ? own_product_.as_matrix(matrix_.map()) : values, values));
  check_petsc(PCSetFailedReason(preconditioner_, PC_NOERROR));  // Schwarz would remember the last zero pivot.
  if (setup_.preset == Preset::factors) check_petsc(PCSetErrorIfFailure(preconditioner_, PETSC_TRUE));
  check_petsc(KSPSetUp(solver_));
}

void Attempt::update_operator() {
  if (hierarchy_) {
    return with_rows([&](const RankView& rows) {
      if (drifted_) return drifted_->set_values(rows);
      drifted_.emplace(comm_, *plan_.workspace, rows);
    });
  }
  Mat values = matrix_.for_petsc();
  check_petsc(KSPSetReusePreconditioner(solver_, PETSC_TRUE));
  check_petsc(KSPSetOperators(solver_, values, values));
}

template <class Apply>
void Attempt::with_vectors(std::span<const double> from, std::span<double> to, Apply&& apply) {
  check_petsc(VecPlaceArray(input_, from.data()));
  check_petsc(VecPlaceArray(output_, to.data()));
  const PetscErrorCode code = apply(input_, output_);
  own_product_.rethrow();
  own_preconditioner_.rethrow();
  signal_monitor_.rethrow();
  check_petsc(code);
  check_petsc(VecResetArray(input_));
  check_petsc(VecResetArray(output_));
}

Krylov::Outcome Attempt::iterate(std::span<const double> right_side, std::span<double> solution,
                                 double reduction, int most) {
  comm_.sync();
  std::vector<double> history(std::min(most, 10000) + 1);
  check_petsc(KSPSetTolerances(solver_, reduction, PETSC_DEFAULT, PETSC_DEFAULT, most));
  check_petsc(KSPSetResidualHistory(solver_, history.data(), count_of(history), PETSC_TRUE));
  const Stopwatch watch;
  if (shell_) {
    shell_->solve(right_side, solution);
  } else {
    with_vectors(right_side, solution, [&](Vec from, Vec to) { return KSPSolve(solver_, from, to); });
  }

  PetscInt iterations = 0;
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  const PetscReal* kept = nullptr;
  PetscInt length = 0;
  check_petsc(KSPGetIterationNumber(solver_, &iterations));
  check_petsc(KSPGetConvergedReason(solver_, &reason));
  check_petsc(KSPGetResidualHistory(solver_, &kept, &length));
  history.resize(length);
  return {static_cast<int>(iterations), reason < 0 ? KSPConvergedReasons[reason] : "", std::move(history),
          watch.seconds()};
}

void Attempt::precondition(std::span<const double> residual, std::span<double> correction) {
  if (shell_) return shell_->precondition(residual, correction);
  comm_.sync();
  with_vectors(residual, correction, [&](Vec from, Vec to) { return PCApply(preconditioner_, from, to); });
}

}  // namespace weft::solve
