#include "solve/linear_solver.hpp"

#include <fmt/format.h>

#include <limits>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "solve/algebra.hpp"
#include "solve/petsc.hpp"

namespace weft {
namespace {

// GMRES cannot gain more than this in one go. A tighter tolerance takes another pass, from the true residual.
constexpr double deepest_reduction = 1e-12;
// A guess is improved even if it meets the tolerance. Otherwise short time steps would leave u as it is for
// ever.
constexpr double least_reduction = 1e-3;
constexpr double negligible = 1e-290;

void rescale(Array<double>& vector, double factor) {
#pragma omp parallel for
  for (double& value : vector) value *= factor;
}

}  // namespace

void notice_rounding(double residual, double tolerance) {
  notice("the residual stopped at {:.1e}, which is as far as rounding allows; solver.tolerance is {:g}.",
         residual, tolerance);
}

LinearSolver::LinearSolver(const Domain& domain, const SolverSettings& settings, bool symmetric,
                           Array<std::uint8_t> fixed, Values matrix, SolverDevice device)
    : domain_(domain),
      symmetric_(symmetric),
      constraints_(domain, std::move(fixed)),
      matrix_(std::move(matrix)),
      krylov_(domain, settings, symmetric, constraints_.mask(), device) {
  convergence_.method = krylov_.name();
  convergence_.backend = krylov_.backend();
}

void LinearSolver::accept_matrix() {
  constraints_.remove_from(matrix_);
  krylov_.set_matrix(matrix_);
  ++convergence_.preconditioners;
}

void LinearSolver::solve(std::span<const double> load, Array<double>& u) {
  Array<double> right_side = constraints_.right_side(load, u);
  convergence_.history.clear();
  convergence_.residual = 0;
  double largest = 0;
  for (const double value : right_side) largest = std::max(largest, std::abs(value));
  if (largest = domain_.comm.max(largest); largest < negligible) {
    for (Index vertex = 0; vertex < count_of(u); ++vertex)
      u[vertex] = constraints_.fixes(vertex) ? u[vertex] : 0;
    return;
  }
  // Norms square their terms, so the system is scaled out of reach of overflow and underflow.
  const double unit = std::ldexp(1.0, std::ilogb(largest));
  for (Array<double>* vector : {&right_side, &u}) rescale(*vector, 1 / unit);
  refine(right_side, u);
  rescale(u, unit);
}

void LinearSolver::refine(std::span<const double> right_side, Array<double>& u) {
  const SolverSettings& settings = krylov_.settings();
  const double scale = norm_of(domain_, [&](Index row) { return right_side[row]; });
  Array<double> residual(right_side.size());
  Array<double> correction;
  Krylov::Outcome pass;
  double previous = std::numeric_limits<double>::infinity();
  for (int passes = 0, iterations = 0;; ++passes, iterations += pass.iterations) {
    const double size = norm_of(domain_, [&](Index row) {
      return residual[row] = constraints_.fixes(row)
                                 ? 0
                                 : right_side[row] - row_product(domain_.pattern, matrix_, row, u);
    });
    convergence_.residual = size / scale;
    if (convergence_.residual <= settings.tolerance && (passes > 0 || at_rounding_level(size, right_side, u)))
      return;

    const bool stalled = !(size < 0.5 * std::exchange(previous, size));
    if (stalled || !pass.failure.empty() || iterations >= settings.max_iterations) {
      if (!at_rounding_level(size, right_side, u))
        give_up(iterations, pass.failure.empty() ? "the residual stalled" : pass.failure);
      if (!std::exchange(noticed_rounding_, true)) notice_rounding(convergence_.residual, settings.tolerance);
      return;
    }
    const double reduction = std::clamp(settings.tolerance / convergence_.residual, deepest_reduction,
                                        std::max(least_reduction, settings.tolerance));
    correction.assign(right_side.size(), 0.0);
    pass = krylov_.solve(residual, correction, reduction, settings.max_iterations - iterations);
    convergence_.iterations += pass.iterations;
    convergence_.seconds += pass.seconds;
    convergence_.backend = krylov_.backend();
    for (const double norm : pass.history) convergence_.history.push_back(norm / scale);
    domain_.for_each_row([&](Index row) { u[row] += constraints_.fixes(row) ? 0 : correction[row]; });
    domain_.halo.update(u);
  }
}

Array<double> LinearSolver::reactions(std::span<const double> load, std::span<const double> u) const {
  return constraints_.reactions(load, u);
}

// A singular matrix reaches rounding level too, by letting u grow without bound, so the residual must also be
// small.
bool LinearSolver::at_rounding_level(double residual, std::span<const double> right_side,
                                     std::span<const double> u) const {
  const double terms = norm_of(domain_, [&](Index row) {
    double sum = std::abs(right_side[row]);
    domain_.pattern.for_each_entry(
        row, [&](Index column, std::size_t place) { sum += std::abs(matrix_[place] * u[column]); });
    return constraints_.fixes(row) ? 0 : sum;
  });
  return residual <= 4 * std::numeric_limits<double>::epsilon() * terms && convergence_.residual < 1e-4;
}

void LinearSolver::give_up(int iterations, const std::string& reason) {
  krylov_.all_ranks_give_up();
  const SolverSettings& settings = krylov_.settings();
  const auto options = users_petsc_options();
  std::vector<std::string> remedies;
  if (iterations >= settings.max_iterations)
    remedies.emplace_back(options.contains("-ksp_max_it") ? "a larger -ksp_max_it"
                                                          : "a larger solver.max_iterations");
  if (settings.method == SolverMethod::multigrid) remedies.emplace_back("solver.method = \"amg\"");
  remedies.emplace_back("solver.method = \"direct\"");
  if (!symmetric_ && !options.contains("-pc_type"))
    remedies.emplace_back("solver.petsc = \"-pc_type asm -sub_pc_factor_levels 1\"");
  const std::string advice = fmt::format(
      "{}Check that the conditions allow a solution; a positive flux or source adds to u.",
      settings.method == SolverMethod::direct ? "" : fmt::format("Try {}. ", fmt::join(remedies, ", or ")));
  throw RunError("the solver ({}) did not converge: after {} the residual is {:.1e}, not {:g} ({}). {}",
                 krylov_.name(), counted(iterations, "iteration"), convergence_.residual, settings.tolerance,
                 reason, advice);
}

}  // namespace weft
