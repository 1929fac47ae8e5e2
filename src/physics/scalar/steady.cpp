#include "physics/scalar/steady.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "physics/scalar/diffusivity_check.hpp"
#include "physics/scalar/floating.hpp"
#include "physics/scalar/local_extrema.hpp"
#include "physics/scalar/range.hpp"
#include "physics/scalar/stability.hpp"
#include "physics/scalar/stage.hpp"

namespace weft::physics {
namespace {

void announce_assembly(const Discretisation& system) {
  const partition::DofMap& dofs = system.dofs();
  const auto blocks = dofs.comm.sum(static_cast<GlobalIndex>(dofs.pattern.size()));
  system.problem.timings.announce(
      Phase::assemble, counted(blocks * dofs.block_size * dofs.block_size, "matrix entry", "matrix entries"));
}

}  // namespace

Solution solve_steady(Discretisation& system) {
  FloatingBodies floating(system, true);
  refuse_floating_start(system.problem, floating);
  system.solver();
  Solution solution{system.first_iterate()};
  const Stage stage;
  StageEquations(system, stage, solution, &floating).solve(system.problem.input.nonlinear.max_iterations);
  if (!system.problem.input.time) announce_assembly(system);
  measure_steady(system, solution);
  judge_steady(system, solution, floating);
  return solution;
}

void measure_steady(Discretisation& system, Solution& solution) {
  solution.reactions = system.solver().reactions();
  solution.convergence = system.solver().convergence();
  solution.balance = completed(supplied(system, solution), system, 0, 1);
  solution.balance.gross += gross_at_rest(system, range_of(system, solution.u));
}

expression::Interval bound_steady(Discretisation& system, Solution& solution, AllowedRange& allowed) {
  const expression::Interval range = range_of(system, solution.u);
  allowed.settle(range, solution.time);
  solution.allowed = allowed.range();
  check_local_extrema(system, allowed.range(), solution);
  if (!system.problem.input.discretisation.bounded) return range;
  allowed.warn_if_oscillating(range);
  // The departure stays as it was solved for, so that the flows still balance.
  system.keep_within(allowed.range(), solution.time, solution.u.values);
  return range_of(system, solution.u);
}

void judge_steady(Discretisation& system, Solution& solution, FloatingBodies& floating) {
  const Problem& problem = system.problem;
  const Stage stage{solution.time};
  const expression::Interval range = range_of(system, solution.u);
  if (!floating.any()) warn_of_imbalance(system, solution);
  if (can_run_away(problem, range)) {
    Solution trial{solution.u};
    StageEquations equations(system, stage, trial, &floating);
    warn_if_unstable(system, solution, range, [&](Array<double>& u) { equations.improve(u); });
  }
  AllowedRange allowed(problem);
  allowed.warn_if_left(bound_steady(system, solution, allowed), solution.time);
  warn_of_mixed_capacity(problem, range, solution.time);
  warn_of_unresolved_diffusivity(system, solution);
}

void check_steady(Discretisation& system) {
  FloatingBodies floating(system, true);
  refuse_floating_start(system.problem, floating);
  system.solver();
  system.assemble({0, system.first_iterate().values});
  floating.hold(system.jacobian(), system.load());
  if (!system.problem.input.time) announce_assembly(system);
}

void refuse_floating_start(const Problem& problem, const FloatingBodies& floating) {
  if (!problem.input.time || !floating.any()) return;
  throw InputError(
      "{} is \"steady\", but a body has no value, inlet, transfer or reaction that would fix its steady "
      "state. Give a number.",
      problem.input.time->initial.place);
}

}  // namespace weft::physics
