#include "solve/krylov.hpp"

#include <petscksp.h>

#include <cmath>
#include <exception>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "solve/interpolation.hpp"
#include "solve/ksp.hpp"
#include "solve/matrix_view.hpp"
#include "solve/presets.hpp"
#include "solve/shell.hpp"

namespace weft {
namespace {

/// After so many iterations a sturdier solver gets its turn, unless half of the way has been made.
constexpr int most_first_iterations = 200;
/// What a hierarchy and GMRES's vectors take on a device, over the entries of the matrix.
constexpr std::size_t device_bytes_per_entry = 80;

std::unique_ptr<Workspace> workspace_for(const Domain& domain, const SolverSettings& settings,
                                         SolverDevice where) {
  const Comm& comm = domain.comm;
  if (settings.method == SolverMethod::direct || settings.plain_petsc || !options_suit_shell()) return {};
  const bool too_large =
      where.device != nullptr && device_bytes_per_entry * domain.pattern.size() > where.memory;
  if (comm.any(too_large)) notice("the solver's matrices do not fit on the device, so it runs on the host.");
  const bool on_device = where.device != nullptr && !too_large;
  // A rank with one core would gain nothing for the copies of its matrices, and the others would wait for it.
  if (comm.any(!on_device && domain.tiling.threads() == 1)) return {};
  return on_device ? make_device_workspace(*where.device) : make_thread_workspace();
}

}  // namespace

/// With a workspace, `preconditioner` only builds the levels, and `solver` iterates on the shell.
struct Krylov::Objects {
  Objects(const Domain& the_domain, const SolverSettings& the_settings, bool is_symmetric)
      : domain(the_domain), settings(the_settings), symmetric(is_symmetric), view(the_domain) {}

  // Two solvers cannot be destroyed. hypre 2.26 crashes on a hierarchy with ILU smoothers that was never
  // built, which holds next to no memory. And MUMPS waits for all ranks, when an error may have struck only
  // this one.
  ~Objects() {
    const bool may_be_alone = std::uncaught_exceptions() > 0 && domain.comm.size() > 1 && !all_gave_up;
    if (was_set_up && !may_be_alone) return;
    solver.release();
    preconditioner.release();
  }

  void make_preconditioner();
  void make_solver();
  void start_plain(int fill);
  void set_up();
  Outcome iterate(std::span<const double> right_side, std::span<double> solution, double reduction, int most);

  const Domain& domain;
  SolverSettings settings;
  bool symmetric;
  std::string name, backend = "petsc";
  bool has_sturdier = false;  ///< whether there is another solver to turn to
  bool was_set_up = false, matrix_is_new = false, all_gave_up = false;
  MatrixView view;
  Mat matrix = nullptr;
  Interpolations interpolations;
  std::unique_ptr<Workspace> workspace;
  std::optional<Hierarchy> hierarchy;
  std::optional<Shell> shell;
  PetscHandle<Vec, VecDestroy> plain_right_side, plain_solution;
  PetscHandle<PC, PCDestroy> preconditioner;
  PetscHandle<KSP, KSPDestroy> solver;
};

void Krylov::Objects::make_preconditioner() {
  domain.comm.sync();
  check_petsc(PCCreate(domain.comm.handle(), preconditioner.renew()));
  if (const Index coarser = count_of(interpolations); coarser > 0) {
    check_petsc(PCSetType(preconditioner, PCMG));
    check_petsc(PCMGSetLevels(preconditioner, coarser + 1, nullptr));
    check_petsc(PCMGSetGalerkin(preconditioner, PC_MG_GALERKIN_BOTH));
    for (Index i = 0; i < coarser; ++i)
      check_petsc(PCMGSetInterpolation(preconditioner, coarser - i, interpolations[i]));
  }
  check_options(PCSetFromOptions(preconditioner));
}

void Krylov::Objects::make_solver() {
  check_petsc(KSPCreate(domain.comm.handle(), solver.renew()));
  if (!workspace) check_petsc(KSPSetPC(solver, preconditioner));
  check_petsc(KSPSetSkipPCSetFromOptions(solver, PETSC_TRUE));
  check_petsc(KSPSetTolerances(solver, settings.tolerance, 0, PETSC_DEFAULT, settings.max_iterations));
  check_options(KSPSetFromOptions(solver));
  watch_true_residual(solver);
}

void Krylov::Objects::start_plain(int fill) {
  solver.renew();
  shell.reset();
  hierarchy.reset();
  workspace.reset();
  backend = "petsc";
  was_set_up = false;
  if (settings.method != SolverMethod::direct)
    set_smoother_defaults(domain, symmetric, !interpolations.empty(), settings.multigrid.sweeps, fill);
  make_preconditioner();
  make_solver();
  for (auto* vector : {&plain_right_side, &plain_solution}) {
    check_petsc(VecCreateMPIWithArray(domain.comm.handle(), 1, domain.mesh.owned, PETSC_DETERMINE, nullptr,
                                      vector->renew()));
  }
}

// Each matrix gets new objects: PCMG would take its products with the last one to be reusable, and crash.
void Krylov::Objects::set_up() {
  domain.comm.sync();
  if (std::exchange(was_set_up, true)) {
    solver.renew();
    shell.reset();
    hierarchy.reset();
    make_preconditioner();
    make_solver();
  } else {
    release_spare_memory();
  }
  if (!workspace) {
    check_petsc(KSPSetOperators(solver, matrix, matrix));
    return check_petsc(KSPSetUp(solver));
  }
  check_petsc(PCSetOperators(preconditioner, matrix, matrix));
  hierarchy.emplace(domain.comm, *workspace, preconditioner, symmetric, settings.multigrid.sweeps);
  preconditioner.renew();
  shell.emplace(domain.comm, *workspace, *hierarchy, solver);
}

Krylov::Outcome Krylov::Objects::iterate(std::span<const double> right_side, std::span<double> solution,
                                         double reduction, int most) {
  domain.comm.sync();
  return recorded_solve(solver, reduction, most, [&] {
    if (shell) return shell->solve(right_side, solution);
    check_petsc(VecPlaceArray(plain_right_side, right_side.data()));
    check_petsc(VecPlaceArray(plain_solution, solution.data()));
    check_petsc(KSPSolve(solver, plain_right_side, plain_solution));
    check_petsc(VecResetArray(plain_right_side));
    check_petsc(VecResetArray(plain_solution));
  });
}

Krylov::Krylov(const Domain& domain, const SolverSettings& settings, bool symmetric,
               std::span<const std::uint8_t> fixed, SolverDevice device)
    : objects_(std::make_unique<Objects>(domain, settings, symmetric)) {
  Objects& o = *objects_;
  const auto options = users_petsc_options();
  if (settings.method == SolverMethod::multigrid &&
      (!options.contains("-pc_type") || options.at("-pc_type") == "mg")) {
    if (domain.lineage.empty()) {
      throw InputError(
          "solver.method = \"multigrid\" needs coarser meshes here. Set mesh.refine on a coarse mesh, or "
          "solver.method = \"amg\".");
    }
    o.interpolations = interpolations_of(domain, fixed);
    if (o.interpolations.empty())
      notice("every vertex of the coarser meshes has a given value, so the solver is amg.");
  }
  settings.method == SolverMethod::direct ? set_direct_defaults()
                                          : set_level_defaults(domain, symmetric, !o.interpolations.empty());
  if (o.workspace = workspace_for(domain, settings, device); o.workspace) {
    o.backend = domain.comm.any(o.workspace->is_device()) ? "device" : "threads";
    o.make_preconditioner();
    o.make_solver();
  } else {
    o.start_plain(0);
  }
  o.has_sturdier = o.workspace || (!symmetric && settings.method != SolverMethod::direct &&
                                   !options.contains("-pc_type") && options_suit_shell());

  PetscInt most = 0;
  KSPType method = nullptr;
  PCType kind = nullptr;
  check_petsc(KSPGetTolerances(o.solver, &o.settings.tolerance, nullptr, nullptr, &most));
  check_petsc(KSPGetType(o.solver, &method));
  check_petsc(PCGetType(o.preconditioner, &kind));
  o.settings.max_iterations = static_cast<int>(most);
  o.name = fmt::format("{} + {}", method, kind);
}

Krylov::~Krylov() = default;

const SolverSettings& Krylov::settings() const { return objects_->settings; }
const std::string& Krylov::name() const { return objects_->name; }
const std::string& Krylov::backend() const { return objects_->backend; }

void Krylov::set_matrix(std::span<double> values) {
  Objects& o = *objects_;
  o.matrix = o.view.of(values, o.domain.comm.handle());
  o.matrix_is_new = true;
}

void Krylov::all_ranks_give_up() { objects_->all_gave_up = true; }

Krylov::Outcome Krylov::solve(std::span<const double> right_side, std::span<double> solution,
                              double reduction, int max_iterations) {
  Objects& o = *objects_;
  if (std::exchange(o.matrix_is_new, false)) o.set_up();
  Outcome first =
      o.iterate(right_side, solution, reduction,
                o.has_sturdier ? std::min(max_iterations, most_first_iterations) : max_iterations);
  if (!o.has_sturdier || first.failure.empty() || first.iterations >= max_iterations) return first;
  if (first.iterations == most_first_iterations &&
      first.history.back() < std::sqrt(reduction) * first.history.front()) {
    first.failure.clear();
    return first;
  }

  notice("the solver stopped after {} ({}), and starts again in plain PETSc{}.",
         counted(first.iterations, "iteration"), first.failure,
         o.symmetric ? "" : " with a stronger smoother");
  o.has_sturdier = false;
  o.start_plain(1);
  o.set_up();
  Outcome second = o.iterate(right_side, solution, reduction, max_iterations);
  second.history.insert(second.history.begin(), first.history.begin(),
                        first.history.begin() + std::min(first.iterations, count_of(first.history)));
  second.iterations += first.iterations;
  second.seconds += first.seconds;
  return second;
}

}  // namespace weft
