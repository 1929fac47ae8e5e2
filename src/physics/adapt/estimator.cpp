#include "physics/adapt/estimator.hpp"

#include "base/log.hpp"
#include "io/output_order.hpp"
#include "physics/adapt/cross_points.hpp"
#include "physics/scalar/range.hpp"
#include "solve/algebra.hpp"

namespace weft::physics {
namespace {

/// The richer space is taken to leave this much of the error's energy, which no estimate from it can see.
constexpr double unseen_energy = 0.25;
/// Errors in different places may cancel in a report, but are not trusted to leave less than this of their
/// sum.
constexpr double least_uncancelled = 0.1;
constexpr int most_estimator_iterations = 400;
/// The most that well-shaped cells have. See `Linearisation::stiffened_energy`.
constexpr double usual_stiffening = 100;
/// Where caution asks for a smaller one, the preconditioner may not see the soft modes at all.
constexpr double least_trusted_reduction = 1e-3;

Array<std::uint64_t> cell_keys(const mesh::Mesh& mesh) {
  Array<std::uint64_t> keys;
  for (const mesh::Block<Index>& block : mesh.cells()) {
    for (Index cell = 0; cell < block.size(); ++cell) keys.push_back(io::element_key(block, cell));
  }
  return keys;
}

}  // namespace

Array<double> summed_by_cell(const Comm& comm, const mesh::Mesh& from, std::span<const double> parts,
                             const mesh::Mesh& to) {
  const Array<std::uint64_t> given = cell_keys(from);
  const Array<std::uint64_t> wanted = cell_keys(to);
  if (comm.size() == 1 && given == wanted) return copied(parts);
  const auto router_for = [&](const Array<std::uint64_t>& keys) {
    return Router(
        comm, tabulated(keys.size(), [&](std::size_t i) { return static_cast<int>(keys[i] % comm.size()); }));
  };
  const Router giving = router_for(given);
  Array<std::uint64_t> held = giving.send(given);
  const Array<double> unsorted = giving.send(parts);
  const Array<double> values = permuted(unsorted, sort_keys(held));
  const Router asking = router_for(wanted);
  const Array<std::uint64_t> asked = asking.send(wanted);
  return asking.reply(tabulated(asked.size(), [&](std::size_t i) {
    const auto [first, last] = std::ranges::equal_range(held, asked[i]);
    return std::accumulate(values.begin() + (first - held.begin()), values.begin() + (last - held.begin()),
                           0.0);
  }));
}

double sum_over_cells(const Comm& comm, const mesh::Mesh& mesh, std::span<const double> values) {
  double sum = 0;
  for (auto next = values.begin(); const mesh::Block<Index>& block : mesh.cells()) {
    for (Index cell = 0; cell < block.size(); ++cell, ++next) sum += mesh.owns(block[cell]) ? *next : 0;
  }
  return comm.sum(sum);
}

Array<double> energies_of(const Linearisation& equations) {
  const partition::DofMap& dofs = equations.system.dofs();
  const auto diffusion = [whole = equations.form()](Index label, Index cell_label) {
    std::optional<assembly::LinearTerms> terms =
        label == cell_label ? whole(label, cell_label) : std::nullopt;
    if (terms) std::ranges::fill(std::span(*terms).subspan(assembly::term_a), 0.0);
    return terms;
  };
  const assembly::EnrichedOperator form(dofs, diffusion, equations.solution.u.values, {},
                                        equations.snapshot().simd);
  return summed_by_cell(dofs.comm, dofs.mesh, form.energies(equations.solution.departure), dofs.mesh);
}

ErrorEstimator::ErrorEstimator(Linearisation& equations)
    : equations_(equations),
      space_(equations),
      jacobian_(equations.operator_on(space_.dofs(), space_.junctions(), space_.u(), space_.width())),
      smoother_(space_, jacobian_.diagonal(), space_.free_nodes(), 0),
      boundary_error_(space_.boundary_error()),
      defect_(jacobian_.load()),
      parts_found_(parts_found_at_cross_points(equations)) {
  space_.add_nonlocal_loads(defect_);
  space_.spread_mismatch(defect_);
  if (boundary_error_) solve::add_scaled(defect_, -1, jacobian_.product(*boundary_error_));
}

solve::DirectionOutcome ErrorEstimator::solve(Array<double> load, bool transposed, double reduction) {
  const auto preconditioner = [&](std::span<const double> residual) {
    Array<double> correction = smoother_(residual);
    solve::add_scaled(correction, 1,
                      space_.raised(equations_.precondition(space_.restricted(residual), transposed, 0.3)));
    return correction;
  };
  // What a solver has left in the solution's own space may be far more than the bubbles' part, and would hide
  // it.
  const double of_bubbles = std::sqrt(solve::dot_product(space_.dofs().comm, load, smoother_(load)));
  solve::DirectionOutcome outcome = solve::solve_by_directions(
      space_.dofs().comm,
      [&](std::span<const double> function) { return jacobian_.product(function, transposed); },
      preconditioner, std::move(load),
      {reduction, most_estimator_iterations, equations_.is_symmetric(), of_bubbles});
  outcome.converged &= reduction > least_trusted_reduction;
  return outcome;
}

// The smoother takes every mode for as stiff as the stiffest, so a small residual may stand for a large soft
// error.
double ErrorEstimator::caution_for(std::span<const double> function, double energy) const {
  const double stiffened = equations_.stiffened_energy(function);
  return stiffened > usual_stiffening * energy && energy > 0
             ? std::sqrt(usual_stiffening * energy / stiffened)
             : 1;
}

double ErrorEstimator::energy() {
  if (!energy_) energy_ = sum_over_cells(space_.dofs().comm, space_.dofs().mesh, energies_of(equations_));
  return *energy_;
}

Array<double> ErrorEstimator::energies(std::span<const double> function) const {
  return summed_by_cell(space_.dofs().comm, space_.dofs().mesh, jacobian_.energies(function),
                        space_.dofs().mesh);
}

double ErrorEstimator::raise_cross_points(Estimate& estimate) const {
  const partition::DofMap& dofs = space_.dofs();
  const double before = sum_over_cells(dofs.comm, dofs.mesh, estimate.shares);
  parallel_for(estimate.shares.size(), [&](std::size_t i) {
    estimate.shares[i] *= std::max(1.0, (1 - unseen_energy) / parts_found_[i]);
  });
  const double sum = sum_over_cells(dofs.comm, dofs.mesh, estimate.shares);
  if (before > 0) estimate.by_cross_points = sum / before;
  return sum;
}

const solve::DirectionOutcome& ErrorEstimator::error() {
  if (error_) return *error_;
  solve::DirectionOutcome& outcome =
      error_.emplace(solve(defect_, false, 0.15 * caution_for(equations_.solution.departure, energy())));
  if (boundary_error_) solve::add_scaled(outcome.solution, 1, *boundary_error_);
  return outcome;
}

Estimate ErrorEstimator::in_energy() {
  const partition::DofMap& dofs = space_.dofs();
  const auto& [error, iterations, converged] = this->error();
  Estimate estimate{std::sqrt(energy())};
  estimate.shares = solve::scaled(1 / (1 - unseen_energy), energies(error));
  const double square = raise_cross_points(estimate);
  // A uniform u has neither, but for rounding.
  const expression::Interval range = range_of(equations_.system, equations_.solution.u);
  if (std::isfinite(square) && range.width() <= 1e-2 * noise_in(range, equations_.system.problem.level) &&
      solve::largest_of(dofs.comm, space_.restricted(error)) <= 1e-7 * range.size())
    return estimate;
  estimate.error = estimate.bound = std::sqrt(square);
  estimate.is_settled = converged || estimate.relative() < 1e-7;
  return estimate;
}

Estimate ErrorEstimator::of(const NamedReport& report) {
  const partition::DofMap& dofs = space_.dofs();
  const fem::Snapshot snapshot = equations_.snapshot();
  Array<double> load = assembly::EnrichedOperator(dofs, report.derivative(snapshot), space_.u(),
                                                  {.width = space_.width()}, snapshot.simd)
                           .load();
  space_.spread_mismatch(load);
  const Array<double> coarse_load = space_.restricted(load);
  const Array<double> coarse_adjoint = equations_.adjoint(coarse_load, 1e-4);
  const Array<double> adjoint = space_.raised(coarse_adjoint);
  const auto [correction, iterations, converged] =
      solve(solve::combination(1, load, -1, jacobian_.product(adjoint, true)), true,
            0.1 * caution_for(coarse_adjoint, solve::dot_product(dofs.comm, coarse_load, coarse_adjoint)));

  Estimate estimate{report.value(snapshot)};
  estimate.error = solve::dot_product(dofs.comm, defect_, solve::combination(1, adjoint, 1, correction));
  Array<double> local_error = smoother_(defect_);
  if (boundary_error_) {
    estimate.error += solve::dot_product(dofs.comm, load, *boundary_error_);
    solve::add_scaled(local_error, 1, *boundary_error_);
  }
  estimate.shares = energies(local_error);
  const Array<double> weights = energies(correction);
  parallel_for(weights.size(), [&](std::size_t i) {
    estimate.shares[i] = std::sqrt(estimate.shares[i]) * std::sqrt(weights[i]);
  });
  // A square of the gradient, such as a dissipation, has as much error from the square of that of u.
  if (const std::optional<assembly::LinearForm> curvature = report.curvature(snapshot)) {
    const assembly::EnrichedOperator squares(dofs, *curvature, space_.u(), {.width = space_.width()},
                                             snapshot.simd);
    const Array<double> parts =
        summed_by_cell(dofs.comm, dofs.mesh, squares.energies(error().solution), dofs.mesh);
    estimate.error += sum_over_cells(dofs.comm, dofs.mesh, parts);
    parallel_for(parts.size(), [&](std::size_t i) { estimate.shares[i] += std::abs(parts[i]); });
  }
  const double sum = raise_cross_points(estimate);
  estimate.error *= estimate.by_cross_points / (1 - unseen_energy);
  estimate.bound = std::max(std::abs(estimate.error), least_uncancelled * sum);
  if (sum > 0) estimate.shares = solve::scaled(estimate.bound / sum, estimate.shares);
  estimate.is_settled = converged || estimate.relative() < 1e-9;
  return estimate;
}

}  // namespace weft::physics
