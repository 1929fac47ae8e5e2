// How the equations of a stage are iterated on, and what is said when that fails.
#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/warnings.hpp"
#include "physics/scalar/diagnosis.hpp"
#include "physics/scalar/range.hpp"
#include "physics/scalar/stability.hpp"
#include "physics/scalar/stage.hpp"
#include "solve/algebra.hpp"
#include "solve/fixed_point.hpp"

namespace weft::physics {
namespace {

/// The captured diffusion does so with the direction of grad u.
bool jumps_with_u(const Problem& problem) {
  return problem.input.equation.capturing ||
         std::ranges::any_of(
             distinct_settings(problem, {"diffusivity", "source", "flux", "transfer", "radiation",
                                         "resistance", problem.symmetric() ? "" : "capacity"}),
             [](const casefile::Setting* setting) {
               return std::ranges::any_of(setting->values, [](const expression::Expression& formula) {
                 return formula.may_jump_with(expression::Variable::u);
               });
             });
}

/// How many iterations without progress make a stall. A jump may leave the equations without a solution,
/// while a front of melting moves by a layer of nodes in each iteration, however far it has to go.
int patience_for(const Problem& problem) {
  return jumps_with_u(problem)                                              ? 6
         : problem.terms.has_sharp_part() || !problem.terms.carried.empty() ? 100
                                                                            : 20;
}

}  // namespace

// The captured diffusion has no derivative, and a floating body's mean is set after each solve.
void StageEquations::solve(int max_iterations) {
  solution_.frozen.clear();
  if (!problem_.nonlinear()) return improve(solution_.u.values);
  if (is_only_capturing() || (floating_ != nullptr && floating_->any()))
    return solve_by_picard(max_iterations);
  solve_by_newton(max_iterations);
  // A rate such as u / (K + u) has a second branch beyond its pole, which Newton's method may leap to.
  const expression::Interval range = range_of(system_, solution_.u);
  if (stage_.weight != 0 || !(range.low < -0.01 * range.width() && range.high > 0) ||
      !AllowedRange(problem_).stops_at_zero(stage_.time))
    return;
  solution_.u.values = values_of(system_.plus(system_.zero().values, -problem_.level));
  solution_.frozen.clear();
  solve_by_newton(max_iterations);
}

std::string StageEquations::invalid_coefficient() const {
  const mesh::Mesh& mesh = problem_.domain.mesh;
  try {
    for (const LabelSettings& label : problem_.labels) {
      for (const auto& entry : label.settings) {
        if (invalid_.empty() || !entry.second.scalar().uses_only(expression::Variable::u)) continue;
        for (const double u : {invalid_.low, invalid_.high})
          check_settings({entry}, mesh.bounds.low, u, {}, stage_.time, mesh.dimension);
      }
    }
  } catch (const InputError& error) {
    return fmt::format("  One of its trials was not valid: {}", error.what());
  }
  return "";
}

void StageEquations::fail(const solve::NewtonOutcome& outcome) const {
  const std::string_view remedy = stage_.weight == 0
                                      ? "Lower the source, add cooling, or add [time] to follow the growth."
                                      : "Lower the source, or add cooling.";
  if (outcome.ran_away)
    throw NotConverged(
        "the nonlinear iteration did not converge: u runs away, as past thermal runaway, because what rises "
        "with it outweighs the losses. {}",
        remedy);
  const bool may_run_away = can_run_away(problem_, range_of(system_, {"", &system_.dofs(), u_}));
  throw NotConverged(
      "the nonlinear iteration did not converge: after {} iterations u still changes by {:.1e}, not "
      "{:g}.{}{} If there is a solution, try a "
      "solver.guess near it, or raise solver.max_nonlinear_iterations or solver.nonlinear_tolerance.",
      outcome.iterations, outcome.change, problem_.input.nonlinear.tolerance, invalid_coefficient(),
      may_run_away
          ? fmt::format(" A source rises with u, so the case may be past thermal runaway. {}", remedy)
          : "");
}

// Where a coefficient jumps with u, a quadrature point may belong on neither side of the jump, and then the
// equations have no solution. Each round solves them with the coefficients of the round before, which
// conserves heat all the same.
solve::NewtonOutcome StageEquations::iterate_frozen(solve::NewtonSettings settings,
                                                    Array<double>& departure) {
  constexpr int most_rounds = 12;
  settings.patience = settings.max_iterations;
  // The line search may have ended on the jump itself, where rounding would pick the side.
  solution_.frozen = system_.plus(
      departure, problem_.level +
                     1e-10 * (std::abs(problem_.level) + solve::largest_of(system_.dofs().comm, departure)));
  for (int round = 1;; ++round) {
    const solve::NewtonOutcome outcome = solve::solve_by_newton(system_.dofs(), *this, settings, departure);
    solution_.nonlinear_iterations += outcome.iterations;
    const fem::Function u{"", &system_.dofs(), system_.plus(departure, problem_.level)};
    const Array<double> change = solve::combination(1, u.values, -1, solution_.frozen);
    const double missed =
        range_of(system_, {"", u.dofs, change}).size() / range_of(system_, u).with(problem_.level).width();
    if (outcome.converged && missed > 1e-3 && round < most_rounds) {
      solve::add_scaled(solution_.frozen, round < 3 ? 1 : 2.0 / round, change);
      continue;
    }
    if (outcome.converged && missed > 2e-2 && stage_.weight != 0) return {outcome.iterations, missed};
    if (outcome.converged && missed > 2e-2) {
      warn("tolerance_not_reached",
           "a coefficient jumps with u, and did not settle: the u that it was taken at is off by {:.1e} of "
           "the range. Make the jump a ramp, "
           "as with a table, or refine the mesh there.",
           missed);
    }
    return outcome;
  }
}

void StageEquations::solve_by_newton(int max_iterations) {
  const partition::DofMap& dofs = system_.dofs();
  const double tolerance = problem_.input.nonlinear.tolerance;
  Array<double> departure = system_.plus(solution_.u.values, -problem_.level);
  const double level = solve::norm_of(
      dofs.comm, std::span<const double>(system_.plus(Array<double>(departure.size(), 0.0), problem_.level))
                     .first(dofs.owned_size()));
  const bool jumps = jumps_with_u(problem_);
  // A body at rest at the level may then still change by 1e-14 of that, which is its rounding.
  const solve::NewtonSettings settings{.tolerance = tolerance,
                                       .max_iterations = max_iterations,
                                       .least_size = level * std::min(1e-3, 1e-14 / tolerance),
                                       .patience = patience_for(problem_),
                                       .continues = stage_.weight == 0 && !jumps};
  solve::NewtonOutcome outcome = solve::solve_by_newton(dofs, *this, settings, departure);
  solution_.nonlinear_iterations += outcome.iterations;
  if (!outcome.converged && !outcome.ran_away && jumps) outcome = iterate_frozen(settings, departure);
  if (!outcome.converged) fail(outcome);
  // The last step, however short, may have crossed a jump.
  if (jumps && solution_.frozen.empty()) solution_.frozen = u_;
  solution_.nonlinear_change = std::max(solution_.nonlinear_change, outcome.change);
  solution_.departure = std::move(departure);
  solution_.u.values = values_of(solution_.departure);
}

void StageEquations::solve_by_picard(int max_iterations) {
  const double tolerance = problem_.input.nonlinear.tolerance;
  // The captured diffusion jumps with the direction of grad u, so its iteration may never settle. Each
  // iterate still solves the user's equation, stabilised with the diffusion of the one before.

  const Array<double> origin = system_.plus(Array<double>(solution_.u.values.size(), 0.0), problem_.level);
  const solve::FixedPointSettings method{tolerance, max_iterations, origin,
                                         problem_.input.equation.capturing ? 0.5 : 1, is_only_capturing()};
  bool started = false;
  solve::FixedPointOutcome outcome;
  try {
    outcome = solve::find_fixed_point(problem_.domain.comm, count_of(solution_.u.owned()), method,
                                      solution_.u.values, [&](Array<double>& u) {
                                        improve(u);
                                        started = true;
                                      });
  } catch (const InputError& error) {
    if (!started) throw;
    throw RunError("the nonlinear iteration did not converge: {}", error.what());
  }
  const double harmless = std::max(tolerance, 1e-4);
  if (outcome.change > harmless && solution_.nonlinear_change <= harmless) {
    warn("tolerance_not_reached",
         "the diffusion that discontinuity capturing adds did not settle, and was frozen while u still "
         "changed by {:.1e}. Raise solver.nonlinear_tolerance above that, if it is small enough for you.",
         outcome.change);
  }
  solution_.nonlinear_iterations += outcome.iterations;
  solution_.nonlinear_change = std::max(solution_.nonlinear_change, outcome.change);
}

}  // namespace weft::physics
