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

void refuse_floating_start(const Problem& problem, const FloatingBodies& floating) {
  if (!problem.input.time || !floating.any()) return;
  throw InputError(
      "{} is \"steady\", but a body has no value, inlet, transfer or reaction that would fix its steady "
      "state. Give a number.",
      problem.input.time->initial.place);
}

}  // namespace

Solution solve_steady(Discretisation& system) {
  const Problem& problem = system.problem;
  FloatingBodies floating(system, true);
  refuse_floating_start(problem, floating);
  solve::LinearSolver& solver = system.solver();
  Solution solution{system.first_iterate()};
  const Stage stage;
  StageEquations(system, stage, solution, &floating).solve(problem.input.nonlinear.max_iterations);
  if (!problem.input.time) announce_assembly(system);
  solution.reactions = solver.reactions();
  solution.convergence = solver.convergence();
  solution.balance = completed(supplied(system, solution), system, 0, 1);

  const expression::Interval range = range_of(system, solution.u);
  solution.balance.gross += gross_at_rest(system, range);
  if (!floating.any()) warn_of_imbalance(system, solution);

  if (can_run_away(problem, range)) {
    Solution trial{solution.u};
    StageEquations equations(system, stage, trial, &floating);
    warn_if_unstable(system, solution, range, [&](Array<double>& u) { equations.improve(u); });
  }
  // The departure stays as it was solved for, so that the flows still balance.
  AllowedRange allowed(problem);
  allowed.settle(range);
  solution.allowed = allowed.range();
  check_local_extrema(system, allowed.range(), solution);
  if (problem.input.discretisation.bounded) {
    allowed.warn_if_oscillating(range);
    system.keep_within(allowed.range(), 0, solution.u.values);
  }
  allowed.warn_if_left(problem.input.discretisation.bounded ? range_of(system, solution.u) : range, 0);
  warn_of_mixed_capacity(problem, range, 0);
  warn_of_unresolved_diffusivity(system, solution);
  return solution;
}

void check_steady(Discretisation& system) {
  FloatingBodies floating(system, true);
  refuse_floating_start(system.problem, floating);
  system.solver();
  system.assemble({0, system.first_iterate().values});
  floating.hold(system.jacobian(), system.load());
  if (!system.problem.input.time) announce_assembly(system);
}

}  // namespace weft::physics
