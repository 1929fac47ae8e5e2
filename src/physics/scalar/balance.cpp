#include "physics/scalar/balance.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/warnings.hpp"
#include "physics/scalar/discretisation.hpp"
#include "physics/scalar/range.hpp"

namespace weft::physics {
namespace {

/// Whether there are several bodies, each with a uniform u, and no supplies. Their flows are then all noise.
bool all_bodies_rest(const Discretisation& system, const Solution& solution) {
  const Problem& problem = system.problem;
  if (problem.bodies.count == 1 || system.dirichlet() == nullptr || solution.balance.sources != 0 ||
      std::ranges::any_of(solution.supplied, [](double flow) { return flow != 0; }))
    return false;
  const Array<Index> bodies = system.constants().bodies;
  std::vector lows(problem.bodies.count, HUGE_VAL), highs(problem.bodies.count, -HUGE_VAL);
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    lows[bodies[i]] = std::min(lows[bodies[i]], solution.u.values[i]);
    highs[bodies[i]] = std::max(highs[bodies[i]], solution.u.values[i]);
  }
  system.dofs().comm.reduce(lows, MPI_MIN);
  system.dofs().comm.reduce(highs, MPI_MAX);
  const double noise = 1e-6 * (std::ranges::max(highs) - std::ranges::min(lows));
  return std::ranges::equal(lows, highs, [&](double low, double high) { return high - low <= noise; });
}

}  // namespace

double Balance::imbalance() const {
  const double largest =
      std::max({std::abs(stored), std::abs(sources), std::abs(diffusive), std::abs(advected), gross});
  return largest > 0 ? (sources + diffusive + advected - stored) / largest : 0;
}

nlohmann::ordered_json Balance::summary() const {
  return {{"stored", stored},
          {"sources", sources},
          {"diffusive", diffusive},
          {"advected", advected},
          {"imbalance", imbalance()}};
}

Balance combination(double a, const Balance& x, double b, const Balance& y) {
  return {a * x.stored + b * y.stored, a * x.sources + b * y.sources, a * x.diffusive + b * y.diffusive,
          a * x.advected + b * y.advected, a * x.gross + b * y.gross};
}

Balance supplied(const Discretisation& system, Solution& solution) {
  const Supplies supplies = system.supplies(solution);
  solution.supplied = supplies.of_label;
  Balance balance{.sources = supplies.of_points, .gross = supplies.gross / 2};
  for (Index label = 0; label < count_of(supplies.of_label); ++label)
    (system.problem.domain.mesh.is_cell_label(label) ? balance.sources : balance.diffusive) +=
        supplies.of_label[label];
  return balance;
}

// Diffusion adds up to nothing over all rows. So what the rows have besides the other terms is the integral
// of b . grad u, which is what the flow takes out.
Balance completed(Balance supplies, Discretisation& system, double stored, double theta) {
  const solve::LinearSolver& solver = system.solver();
  double sizes = 0;
  for (const double reaction : solver.reactions()) sizes += std::abs(reaction);
  supplies.stored = stored;
  supplies.diffusive += theta * system.total(solver.reactions());
  supplies.gross += theta * system.dofs().comm.sum(sizes) / 2;
  if (!system.problem.symmetric())
    supplies.advected =
        stored + theta * system.total(solver.residual()) - supplies.sources - supplies.diffusive;
  return supplies;
}

double gross_at_rest(Discretisation& system, const expression::Interval& u) {
  return u.width() > noise_in(u, system.problem.level) ? 0 : 1e-3 * std::abs(system.total(system.load()));
}

void warn_of_imbalance(const Discretisation& system, const Solution& solution) {
  const double imbalance = solution.balance.imbalance();
  if (std::abs(imbalance) <= 1e-3 || all_bodies_rest(system, solution)) return;
  const casefile::Case& input = system.problem.input;
  if (input.discretisation.bounded && input.time) {
    return warn("not_conserved",
                "{:.1e} of the heat is lost or gained, since the steps take a whole body beyond the range "
                "that discretization.bounded keeps. "
                "Remove time.step, or shorten it.",
                imbalance);
  }
  const bool loose =
      std::max(input.solver.tolerance, system.problem.nonlinear() ? input.nonlinear.tolerance : 0) > 1e-7;
  warn(loose ? "tolerance_not_reached" : "rounding",
       "the flows do not balance: {:.1e} of the largest is left over. {}", imbalance,
       loose ? "Lower solver.tolerance or solver.nonlinear_tolerance."
             : "Rounding spoils them where a conductivity or a transfer coefficient is huge, or cells are "
               "very thin. Make it smaller, or give that boundary a value.");
}

}  // namespace weft::physics
