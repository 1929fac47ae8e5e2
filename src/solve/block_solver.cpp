#include "solve/block_solver.hpp"

#include "base/log.hpp"
#include "base/text.hpp"
#include "solve/algebra.hpp"
#include "solve/presets.hpp"

namespace weft::solve {
namespace {

/// In a plane, the factors of so many unknowns cost less than the iterations would.
constexpr GlobalIndex most_factorised_in_plane = 150'000;
/// The factors of more unknowns, or in a plane of five times as many, may not fit in memory, so only the user
/// may ask for them.
constexpr GlobalIndex most_factorised_after_stall = 400'000;
/// Multigrid has stalled if it does not get half of the way in so many iterations.
constexpr int block_patience = 100;
/// Of the solves for the response to a shape, whose error is in every correction.
constexpr double border_reduction = 1e-6;

bool is_left_to_weft(const SolverSetup& setup) {
  return !setup.settings.plain_petsc && options_suit_shell(setup.options) &&
         leaves_preconditioner(setup.options);
}

}  // namespace

BlockSolver::BlockSolver(SparseMatrix& matrix, SolverSetup setup, Array<std::uint8_t> fixed,
                         std::vector<Array<double>> shapes)
    : matrix_(matrix),
      map_(matrix.map()),
      setup_(std::move(setup)),
      fixed_(std::move(fixed)),
      border_(std::move(shapes)) {
  for (Array<double>& vector : matrix.near_null_space)
    parallel_for(vector.size(), [&](std::size_t i) { vector[i] = fixed_[i] != 0 ? 0 : vector[i]; });
  for (std::size_t k = 0, size = map_.block_size; k < size && !setup_.symmetric; ++k)
    matrix.near_null_space.push_back(tabulated(
        map_.owned_size(), [&](std::size_t i) { return i % size == k && fixed_[i] == 0 ? 1.0 : 0.0; }));
  const bool is_small =
      setup_.dimension == 2 && map_.unknowns() <= most_factorised_in_plane && is_left_to_weft(setup_);
  start(is_small || setup_.settings.method == SolverMethod::direct ? SolverMethod::direct
                                                                   : SolverMethod::amg);
}

void BlockSolver::start(SolverMethod method) {
  SolverSetup setup = setup_;
  setup.settings.method = method;
  // Aggregates that are not smoothed hold a solution poorly.
  setup.factorised = setup.symmetric ? 4'000 : setup.pressure_smoothing > 0 ? 8'000 : 40'000;
  if (setup.coarser_spaces) setup.coarser_spaces = [this] { return spaces_of_blocks(); };
  earlier_builds_ = convergence_.preconditioners;
  krylov_.reset();
  krylov_ = std::make_unique<Krylov>(matrix_, std::move(setup));
  convergence_.method = krylov_->name();
  convergence_.backend = krylov_->backend();
}

// A fixed unknown takes no correction from its neighbours. One that the coarse space has too keeps its own,
// without which the coarse matrix might be singular.
std::vector<partition::Interpolation> BlockSolver::spaces_of_blocks() const {
  std::vector<partition::Interpolation> spaces;
  const int size = map_.block_size;
  for (const partition::Interpolation& scalar : setup_.coarser_spaces()) {
    partition::Interpolation blocks{scalar.coarse_rows * size, {}, {}};
    for (Index row = 0; row < scalar.columns.size(); ++row) {
      for (int k = 0; k < size; ++k, blocks.columns.close()) {
        if (spaces.empty() && fixed_[row * size + k] != 0 && scalar.columns.length(row) > 1) continue;
        for (Index i = scalar.columns.starts[row]; i < scalar.columns.starts[row + 1]; ++i) {
          blocks.columns.items.push_back(scalar.columns.items[i] * size + k);
          blocks.weights.push_back(scalar.weights[i]);
        }
      }
    }
    spaces.push_back(std::move(blocks));
  }
  return spaces;
}

// Powers of 2 that bring the geometric mean of each component's diagonal near 1.
void BlockSolver::find_scales() {
  const std::size_t size = map_.block_size;
  scales_.assign(size, 1.0);
  for (std::size_t k = 0; k < size && !setup_.symmetric; ++k) {
    const double exponents = sum_of(map_, [&](Index row) {
      const double entry = std::abs(matrix_.diagonal(row * size + k));
      return std::isnormal(entry) ? std::ilogb(entry) : 0;
    });
    scales_[k] = std::exp2(std::round(-exponents / (2.0 * static_cast<double>(map_.total_rows))));
  }
}

void BlockSolver::accept_matrix() {
  if (scales_.empty()) find_scales();
  border_.take(matrix_);
  const std::size_t size = map_.block_size;
  const Array<std::uint8_t> is_touched =
      tabulated(fixed_.size() / size, [&](std::size_t node) -> std::uint8_t {
        return !setup_.symmetric || std::ranges::count(std::span(fixed_).subspan(node * size, size), 1) > 0;
      });
  map_.for_each_row([&](Index row) {
    map_.pattern.for_each_entry(row, [&](Index column, std::size_t place) {
      if ((is_touched[row] | is_touched[column]) == 0) return;
      double* entry = matrix_.block(place);
      for (std::size_t j = 0; j < size; ++j) {
        for (std::size_t i = 0; i < size; ++i, ++entry) {
          *entry *= scales_[i] * scales_[j];
          if ((fixed_[row * size + i] | fixed_[column * size + j]) == 0) continue;
          *entry = row != column || i != j ? 0 : *entry != 0 ? std::abs(*entry) : 1;
        }
      }
    });
  });
  krylov_->accept_matrix();
  border_.eliminate(
      map_.comm, [&](std::span<const double> defect) { return free_correction(defect, border_reduction); });
}

// NOLINTNEXTLINE(misc-no-recursion): once for each sturdier solver
Krylov::Outcome BlockSolver::iterate(std::span<const double> right_side, std::span<double> solution,
                                     double reduction) {
  const int most = setup_.settings.max_iterations;
  const auto run = [&](int limit) {
    Krylov::Outcome outcome = krylov_->solve(right_side, solution, reduction, limit);
    convergence_.iterations += outcome.iterations;
    convergence_.seconds += outcome.seconds;
    convergence_.preconditioners = earlier_builds_ + krylov_->builds();
    convergence_.method = krylov_->name();
    return outcome;
  };
  const bool is_own_choice =
      krylov_->setup().settings.method != SolverMethod::direct && is_left_to_weft(setup_);
  const bool may_smooth_more = is_own_choice && setup_.pressure_smoothing > 0 && !smooths_more_;
  const bool may_factorise =
      is_own_choice && map_.unknowns() <= most_factorised_after_stall * (setup_.dimension == 2 ? 5 : 1);
  const int patience = may_smooth_more ? block_patience / 2 : block_patience;
  Krylov::Outcome outcome = run(may_smooth_more || may_factorise ? std::min(most, patience) : most);
  if (outcome.failure.empty() || !(may_smooth_more || may_factorise)) return outcome;
  if (outcome.iterations == patience &&
      outcome.history.back() < std::sqrt(reduction) * outcome.history.front()) {
    outcome.failure.clear();
    return outcome;
  }
  notice(
      "multigrid stopped after {} ({}), as it may on thin parts and thin cells, and the solver starts again "
      "with {}.",
      counted(outcome.iterations, "iteration"), outcome.failure,
      may_smooth_more ? "a sturdier smoother" : "a direct one");
  setup_.pressure_smoothing *= 3;
  smooths_more_ = true;
  start(may_smooth_more ? SolverMethod::amg : SolverMethod::direct);
  krylov_->accept_matrix();
  return iterate(right_side, solution, reduction);
}

Array<double> BlockSolver::correction(std::span<const double> defect, double reduction) {
  Array<double> result = free_correction(defect, reduction);
  border_.complete(map_.comm, defect, result);
  return result;
}

Array<double> BlockSolver::free_correction(std::span<const double> defect, double reduction) {
  const std::size_t size = map_.block_size;
  const Array<double> right_side = tabulated(
      map_.owned_size(), [&](std::size_t i) { return fixed_[i] != 0 ? 0 : scales_[i % size] * defect[i]; });
  Array<double> result = filled(map_.ghosted_size(), 0.0);
  if (!std::isfinite(sum_of_sizes(map_.comm, right_side))) return filled<double>(result.size(), NAN);
  const double largest = largest_of(map_.comm, right_side);
  if (largest < 1e-290) return result;

  // Norms square their terms, so the system is scaled out of reach of overflow and underflow.
  const double unit = std::ldexp(1.0, std::ilogb(largest));
  const Krylov::Outcome outcome =
      iterate(scaled(1 / unit, right_side), std::span(result).first(right_side.size()), reduction);
  if (!outcome.failure.empty()) return filled<double>(result.size(), NAN);
  convergence_.history = outcome.history;
  for (double& norm : convergence_.history) norm /= outcome.history.front();
  parallel_for(right_side.size(),
               [&](std::size_t i) { result[i] *= fixed_[i] != 0 ? 0 : unit * scales_[i % size]; });
  map_.update_ghosts(result);
  return result;
}

}  // namespace weft::solve
