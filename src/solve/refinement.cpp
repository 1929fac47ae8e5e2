#include "solve/refinement.hpp"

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

void Refinement::refine(Array<double> right_side, Array<double>& u) {
  convergence_.history.clear();
  convergence_.residual = 0;
  double largest = 0;
  for (const double value : right_side) largest = std::max(largest, std::abs(value));
  if (largest = comm_.max(largest); largest < negligible) return clear(u);
  // Norms square their terms, so the system is scaled out of reach of overflow and underflow.
  const double unit = std::ldexp(1.0, std::ilogb(largest));
  for (Array<double>* vector : {&right_side, &u}) rescale(*vector, 1 / unit);
  iterate(right_side, u);
  rescale(u, unit);
}

void Refinement::iterate(std::span<const double> right_side, Array<double>& u) {
  const double tolerance = settings().tolerance;
  const double scale = norm_of(comm_, right_side);
  // A singular matrix reaches rounding level too, by letting u grow without bound, so the residual must also
  // be small.
  const auto at_rounding_level = [&](double size) {
    Array<double> terms(right_side.size());
    find_terms(right_side, u, terms);
    return size <= 4 * std::numeric_limits<double>::epsilon() * norm_of(comm_, terms) && size < 1e-4 * scale;
  };
  Array<double> residual(right_side.size());
  Krylov::Outcome pass;
  double previous = std::numeric_limits<double>::infinity();
  for (int passes = 0, iterations = 0;; ++passes, iterations += pass.iterations) {
    find_residual(right_side, u, residual);
    const double size = norm_of(comm_, residual);
    convergence_.residual = size / scale;
    if (convergence_.residual <= tolerance && (passes > 0 || at_rounding_level(size))) return;

    const bool stalled = !(size < 0.5 * std::exchange(previous, size));
    if (stalled || !pass.failure.empty() || iterations >= settings().max_iterations) {
      if (!at_rounding_level(size))
        fail(iterations, pass.failure.empty() ? "the residual stalled" : pass.failure);
      if (!std::exchange(noticed_rounding_, true)) notice_rounding(convergence_.residual, tolerance);
      return;
    }
    const double reduction = std::clamp(tolerance / convergence_.residual, deepest_reduction,
                                        std::max(least_reduction, tolerance));
    pass = correct(residual, reduction, settings().max_iterations - iterations, u);
    convergence_.iterations += pass.iterations;
    convergence_.seconds += pass.seconds;
    for (const double norm : pass.history) convergence_.history.push_back(norm / scale);
  }
}

void Refinement::fail(int iterations, const std::string& reason) {
  give_up();
  const auto options = users_petsc_options();
  std::vector<std::string> remedies;
  if (iterations >= settings().max_iterations)
    remedies.emplace_back(options.contains("-ksp_max_it") ? "a larger -ksp_max_it"
                                                          : "a larger solver.max_iterations");
  if (settings().method == SolverMethod::multigrid) remedies.emplace_back("solver.method = \"amg\"");
  remedies.emplace_back("solver.method = \"direct\"");
  if (!symmetric_ && !options.contains("-pc_type"))
    remedies.emplace_back("solver.petsc = \"-pc_type asm -sub_pc_factor_levels 1\"");
  const std::string advice = fmt::format(
      "{}Check that the conditions allow a solution; a positive flux or source adds to u.",
      settings().method == SolverMethod::direct ? "" : fmt::format("Try {}. ", fmt::join(remedies, ", or ")));
  throw RunError("the solver ({}) did not converge: after {} the residual is {:.1e}, not {:g} ({}). {}",
                 convergence_.method, counted(iterations, "iteration"), convergence_.residual,
                 settings().tolerance, reason, advice);
}

}  // namespace weft
