// Which way a system is solved, when its preconditioner is rebuilt, and what is tried when a solve stalls.
#include "solve/krylov.hpp"

#include <algorithm>
#include <cmath>

#include "base/log.hpp"
#include "base/text.hpp"
#include "solve/attempt.hpp"
#include "solve/presets.hpp"
#include "solve/reuse.hpp"

namespace weft::solve {
namespace {

/// After so many iterations a sturdier solver gets its turn, unless half of the way has been made.
constexpr int most_first_iterations = 200;

/// Likewise for the coarsening to order 1. On thin cells it misses the modes that are smooth only across
/// them, which algebraic coarsening finds.
constexpr int most_coarsened_iterations = 30;

/// Likewise for Weft's own aggregation.
constexpr int most_aggregated_iterations = 40;

/// What building the levels costs, in iterations: on the threads, by hypre, and for a device.
constexpr int own_build_cost = 12, hypre_build_cost = 20, device_build_cost = 150;

/// In each solve, against multigrid.
constexpr int iterations_saved_by_factors = 5;

/// The factors of more unknowns may not fit in memory, so only the user may ask for them.
constexpr GlobalIndex most_factorised = 200'000;

/// What Cholesky's factors cost, in iterations. It is infinite where a solve with them would gain little.
double cholesky_cost(GlobalIndex unknowns, int dimension) {
  const auto size = static_cast<double>(unknowns);
  if (size > (dimension == 2 ? 20'000 : 2'000)) return HUGE_VAL;
  return dimension == 2 ? std::sqrt(size) / 2 : size / 20;
}

std::unique_ptr<Workspace> device_workspace_for(const partition::IndexMap& map, const SolverDevice& where) {
  const bool too_large =
      where.device != nullptr &&
      device_bytes_per_entry * map.pattern.size() * map.block_size * map.block_size > where.memory;
  if (map.comm.any(too_large))
    notice("the solver's matrices do not fit on the device, so it runs on the host.");
  return where.device != nullptr && !too_large ? make_device_workspace(*where.device) : nullptr;
}

}  // namespace

class Krylov::Strategy {
 public:
  Strategy(SparseMatrix& matrix, SolverSetup given) : setup(std::move(given)), matrix_(matrix) {
    const auto chosen = setup.options.of_user();
    if (has_multigrid() && setup.coarser_spaces &&
        (!chosen.contains("-pc_type") || chosen.at("-pc_type") == "mg"))
      spaces_ = setup.coarser_spaces();
    first_route_ = choose_route();
    if (matrix.block_size() > 1 && first_route_ == Route::petsc) spaces_.clear();
    start(has_multigrid() && prefers_factors() ? Route::cholesky : first_route_);
    attempt->read_limits(setup.settings);
    has_sturdier_ = has_multigrid() && setup.factorised == 0 &&
                    (workspace_ ||
                     (!setup.symmetric && !chosen.contains("-pc_type") && options_suit_shell(setup.options)));
  }

  SolverSetup setup;

 private:
  SparseMatrix& matrix_;
  const Comm& comm_ = matrix_.map().comm;
  std::vector<partition::Interpolation> spaces_;
  std::unique_ptr<Workspace> workspace_;

 public:
  std::unique_ptr<Attempt> attempt;
  int builds = 0;
  bool matrix_is_new = false;

  void build() {
    ++builds;
    matrix_is_new = false;
    if (has_multigrid()) reuse_.record_build(matrix_, build_cost());
    attempt->build();
  }

  // NOLINTNEXTLINE(misc-no-recursion): once for each sturdier solver
  Outcome solve(std::span<const double> right_side, std::span<double> solution, double reduction,
                int max_iterations) {
    if (std::exchange(matrix_is_new, false))
      may_keep() && reuse_.keeps(matrix_) ? attempt->update_operator() : build();
    const int limit = std::min(max_iterations, patience(reduction));
    Outcome first = attempt->iterate(right_side, solution, reduction, limit);
    if (!first.history.empty())
      reuse_.record_solve(first.iterations, first.history.back() / first.history.front());
    // A limit that suits hypre's levels may be too tight for stale ones or for aggregation.
    const bool is_spent = first.iterations >= max_iterations;
    if (first.failure.empty() || (is_spent && !reuse_.is_stale() && !aggregates())) return first;

    if (reuse_.is_stale()) {
      build();
    } else if (first.iterations == limit && !is_spent &&
               first.history.back() < std::sqrt(reduction) * first.history.front()) {
      first.failure.clear();
      return first;
    } else if (!turn_to_sturdier(first)) {
      return first;
    }
    Outcome second = solve(right_side, solution, reduction, max_iterations);
    second.history.insert(second.history.begin(), first.history.begin(),
                          first.history.begin() + std::min(first.iterations, count_of(first.history)));
    second.iterations += first.iterations;
    second.abandoned += first.iterations;
    second.seconds += first.seconds;
    return second;
  }

 private:
  /// Whether the preconditioner is a hierarchy that is built from the matrix.
  bool has_multigrid() const {
    return setup.preset == Preset::from_settings && setup.settings.method != SolverMethod::direct &&
           !setup.product;
  }

  /// Whether the user has left all to Weft.
  bool has_default_options() const {
    return !setup.settings.plain_petsc && options_suit_shell(setup.options) &&
           has_algebraic_default(setup.options);
  }

  /// Whether the only level above algebraic multigrid is that of order 1, which the user has not asked for.
  bool coarsens_order() const { return !spaces_.empty() && setup.settings.method == SolverMethod::amg; }
  bool may_drop_levels() const {
    return setup.factorised == 0 && coarsens_order() && has_algebraic_default(setup.options);
  }
  bool aggregates() const {
    return attempt->route() == Route::own_levels && setup.symmetric && setup.factorised == 0;
  }
  bool has_one_core() const {
    return comm_.any(!(workspace_ && workspace_->is_device()) && matrix_.map().tiling.threads() == 1);
  }

  Route choose_route() {
    if (!options_suit_shell(setup.options)) return Route::petsc;
    const bool has_schwarz = setup.preset == Preset::schwarz && leaves_preconditioner(setup.options) &&
                             matrix_.block_size() <= Schwarz::largest_block;
    if (setup.product && (has_schwarz || setup.preconditioner)) {
      // PETSc's Schwarz overlaps the ranks too. Otherwise, across ranks, a workspace saves global sums.
      if (has_one_core() && (comm_.size() > 1) == has_schwarz) return Route::petsc;
      workspace_ = make_thread_workspace();
      return Route::own_maps;
    }
    if (!has_multigrid() || setup.settings.plain_petsc) return Route::petsc;

    workspace_ = device_workspace_for(matrix_.map(), setup.device);
    const bool is_large = matrix_.map().unknowns() > Hierarchy::least_aggregated * comm_.size();
    const bool own = has_default_options() && (!spaces_.empty() || setup.factorised > 0 ||
                                               (setup.symmetric && setup.may_aggregate && is_large));
    // A rank with one core would gain little on hypre's own cycle for the copies of its levels, and the
    // others would wait for it. On given symmetric levels it gains a factor of three.
    const bool has_blocks = matrix_.block_size() > 1;
    const bool pays = !has_one_core() || (!spaces_.empty() && setup.symmetric) || own;
    if (!pays || (has_blocks && !own)) {
      workspace_.reset();
      return Route::petsc;
    }
    if (!workspace_) workspace_ = make_thread_workspace();
    return own ? Route::own_levels : Route::petsc_levels;
  }

  /// `fill` is that of PETSc's ILU smoothers.
  void start(Route route, int fill = 0) {
    const SolverOptions& options = setup.options;
    const int sweeps =
        (coarsens_order() && setup.symmetric) || setup.factorised > 0 ? 1 : setup.settings.multigrid.sweeps;
    attempt.reset();
    reuse_ = {};
    const bool lacks_levels =
        has_multigrid() && setup.factorised > 0 && !setup.symmetric && route == Route::petsc;
    if (setup.preset == Preset::schwarz || lacks_levels) {
      set_schwarz_defaults(options);
    } else if (setup.preset == Preset::factors || is_last_resort_) {
      set_factors_defaults(options);
    } else if (setup.settings.method == SolverMethod::direct) {
      set_direct_defaults(options);
    } else {
      set_level_defaults(options, setup.dimension, setup.symmetric,
                         !spaces_.empty() || route == Route::own_levels);
    }
    if (setup.factorised > 0 && route == Route::own_levels) set_coarse_factors_defaults(options);
    if (has_multigrid() && route == Route::petsc && !lacks_levels) {
      if (matrix_.block_size() > 1) options.set_default("-pc_type", "gamg");
      set_smoother_defaults(options, matrix_.map(), setup.symmetric, !spaces_.empty(), sweeps, fill);
    }
    if (route == Route::petsc_levels && !spaces_.empty()) set_builder_defaults(options, comm_);
    const bool in_petsc = route == Route::petsc || route == Route::cholesky;
    attempt = std::make_unique<Attempt>(
        matrix_, setup, Attempt::Plan{route, in_petsc ? nullptr : workspace_.get(), spaces_, sweeps});
  }

  int build_cost() const {
    if (attempt->route() == Route::cholesky)
      return static_cast<int>(cholesky_cost(matrix_.map().unknowns(), setup.dimension));
    if (attempt->backend() == "device") return device_build_cost;
    return attempt->route() == Route::own_levels ? own_build_cost : hypre_build_cost;
  }

  // The levels in a workspace, the factors, and hypre's levels have their own copy of the matrix that they
  // were built for.
  bool may_keep() const {
    if (attempt->route() != Route::petsc) return has_multigrid();
    return has_multigrid() && matrix_.block_size() == 1 && spaces_.empty() &&
           has_algebraic_default(setup.options) && options_suit_shell(setup.options);
  }

  /// A small system that is solved again and again repays its factors.
  bool prefers_factors() const {
    return comm_.size() == 1 && setup.symmetric && has_default_options() &&
           setup.settings.method == SolverMethod::amg && matrix_.block_size() == 1 &&
           setup.device.device == nullptr &&
           hypre_build_cost + cholesky_cost(matrix_.map().unknowns(), setup.dimension) <
               iterations_saved_by_factors * setup.expected_solves;
  }

  /// How many iterations the present preconditioner gets before another has its turn.
  int patience(double reduction) const {
    if (reuse_.is_stale()) return reuse_.allowance(reduction);
    if (attempt->route() == Route::cholesky) return 10;
    if (may_drop_levels()) return most_coarsened_iterations;
    if (aggregates() && matrix_.block_size() == 1) return most_aggregated_iterations;
    return has_sturdier_ ? most_first_iterations : std::numeric_limits<int>::max();
  }

  /// Returns false if there is none.
  bool turn_to_sturdier(const Outcome& outcome) {
    const std::string how =
        fmt::format("after {} ({})", counted(outcome.iterations, "iteration"), outcome.failure);
    const auto with_petsc_levels = [&] {
      return workspace_ && matrix_.block_size() == 1 && !(has_one_core() && spaces_.empty())
                 ? Route::petsc_levels
                 : Route::petsc;
    };
    if (attempt->route() == Route::cholesky) {
      notice("the solver's factors stopped {}, and it starts again with multigrid.", how);
      start(first_route_);
    } else if (may_drop_levels()) {
      notice(
          "coarsening to order 1 stopped {}, as it may on thin cells, and the solver starts again with "
          "algebraic coarsening alone.",
          how);
      spaces_.clear();
      start(with_petsc_levels());
    } else if (aggregates()) {
      notice("the levels that the threads built stopped {}, and the solver starts again with PETSc's.", how);
      start(with_petsc_levels());
    } else if (setup.settings.method == SolverMethod::direct && !std::exchange(has_room_to_pivot_, true)) {
      notice("the direct solver stopped ({}), and starts again with more room for pivoting.",
             outcome.failure);
      set_pivoting_defaults(setup.options);
      start(Route::petsc);
    } else if (!has_sturdier_) {
      return false;
    } else if (may_factorise_) {
      notice("the solver stopped again {}, and starts again with a direct solver.", how);
      spaces_.clear();
      setup.settings.method = SolverMethod::direct;
      is_last_resort_ = true;
      has_sturdier_ = false;
      start(Route::petsc);
    } else {
      notice("the solver stopped {}, and starts again in plain PETSc{}.", how,
             setup.symmetric ? "" : " with a stronger smoother");
      has_sturdier_ = may_factorise_ = !setup.symmetric && has_algebraic_default(setup.options) &&
                                       matrix_.map().unknowns() <= most_factorised;
      start(Route::petsc, 1);
    }
    if (attempt->route() == Route::petsc && setup.symmetric) has_sturdier_ = false;
    build();
    return true;
  }

  Route first_route_ = Route::petsc;  ///< but for the factors
  Reuse reuse_;
  bool has_sturdier_ = false;  ///< whether plain PETSc has another solver to turn to
  bool may_factorise_ = false, is_last_resort_ = false, has_room_to_pivot_ = false;
};

Krylov::Krylov(SparseMatrix& matrix, SolverSetup setup)
    : strategy_(std::make_unique<Strategy>(matrix, std::move(setup))) {}

Krylov::~Krylov() = default;

const SolverSetup& Krylov::setup() const { return strategy_->setup; }
const std::string& Krylov::name() const { return strategy_->attempt->name(); }
const std::string& Krylov::backend() const { return strategy_->attempt->backend(); }
int Krylov::builds() const { return strategy_->builds; }
void Krylov::accept_matrix() { strategy_->matrix_is_new = true; }
void Krylov::all_ranks_give_up() { strategy_->attempt->all_ranks_give_up(); }

void Krylov::precondition(std::span<const double> residual, std::span<double> correction) {
  if (strategy_->matrix_is_new) strategy_->build();
  strategy_->attempt->precondition(residual, correction);
}

Krylov::Outcome Krylov::solve(std::span<const double> right_side, std::span<double> solution,
                              double reduction, int max_iterations) {
  return strategy_->solve(right_side, solution, reduction, max_iterations);
}

}  // namespace weft::solve
