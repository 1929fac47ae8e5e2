#include "physics/scalar/steady.hpp"

#include "assembly/sampling.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "physics/scalar/diagnosis.hpp"
#include "physics/scalar/floating.hpp"
#include "solve/algebra.hpp"
#include "solve/fixed_point.hpp"

namespace weft {
namespace {

/// Roughly the uniform u at which as much leaves as enters; 0 if there is none. Radiation needs such a start:
/// at u = 0 it has no slope, and the matrix would be singular.
double balancing_level(const Problem& problem) {
  Formulas supplies;
  for (const LabelSettings& label : problem.labels) {
    const Expression formula = supply(label.settings);
    supplies.of_label.push_back(formula.is(0) ? std::vector<Expression>() : std::vector{formula});
  }
  const auto net_inflow = [&](double level) {
    const Array<double> u(problem.domain.mesh.points.size(), level);
    const std::vector<double> parts =
        integrate(problem.domain.comm, {problem.domain.mesh, u, 0, problem.resources.simd}, supplies,
                  Accuracy::centroid);
    return std::accumulate(parts.begin(), parts.end(), 0.0);
  };
  const double at_zero = net_inflow(0);
  if (at_zero == 0) return 0;
  const double sign = at_zero < 0 ? -1 : 1;
  const auto is_past = [&](double level) { return sign * net_inflow(sign * level) <= 0; };
  double high = 1e-3;
  for (; !is_past(high); high *= 4) {
    if (high > 1e12) return 0;
  }
  double low = high / 4;
  for (int step = 0; step < 10; ++step) {
    const double middle = (low + high) / 2;
    (is_past(middle) ? high : low) = middle;
  }
  return sign * high;
}

double starting_level(const Problem& problem) {
  Array<double> u(problem.domain.mesh.points.size(), 0.0);
  problem.fixed.apply(0, u);
  const Array<std::uint8_t> fixed = problem.fixed.mask();
  const double count = sum_of(problem.domain, [&](Index row) { return fixed[row]; });
  return count > 0 ? sum_of(problem.domain, [&](Index row) { return u[row]; }) / count
                   : balancing_level(problem);
}

void refuse_empty_rows(const Problem& problem, std::span<const double> matrix,
                       std::span<const std::uint8_t> fixed) {
  const Domain& domain = problem.domain;
  domain.for_each_row([&](Index row) {
    bool empty = fixed[row] == 0 && matrix[diagonal_place(domain.pattern, row)] == 0;
    if (empty)
      domain.pattern.for_each_entry(
          row, [&](Index /*column*/, std::size_t place) { empty &= matrix[place] == 0; });
    if (!empty) return;
    throw InputError("{}: nothing determines u at {}: the diffusivity is 0 all around it{}.",
                     problem.given.file.string(),
                     position_text(domain.mesh.points[row], domain.mesh.dimension),
                     problem.nonlinear() ? ". If that is only so at the start, set solver.guess" : "");
  });
}

}  // namespace

Array<double> starting_values(const Problem& problem) {
  const Case& given = problem.given;
  const Mesh& mesh = problem.domain.mesh;
  const std::optional<Setting> start = given.time ? given.time->initial : given.nonlinear.guess;
  Array<double> u =
      start ? checked_values(*start, mesh.points, mesh.dimension, 0, problem.resources.simd)
            : Array<double>(mesh.points.size(), problem.nonlinear() ? starting_level(problem) : 0);
  problem.fixed.apply(0, u);
  return u;
}

void iterate(const Problem& problem, Index owned, Solution& solution,
             const std::function<void(Array<double>&)>& improve) {
  if (!problem.nonlinear()) return improve(solution.u);
  const NonlinearSettings& settings = problem.given.nonlinear;
  // The captured diffusion jumps with the direction of grad u, so its iteration may never settle. Each
  // iterate still solves the user's equation, stabilised with the diffusion of the one before.
  const bool only_capturing =
      !uses(problem.terms.steady, Variable::u) && !uses(problem.terms.mass, Variable::u);
  const FixedPointSettings method{settings.tolerance, settings.max_iterations,
                                  problem.given.equation.capturing ? 0.5 : 1, only_capturing};
  bool started = false;
  FixedPointOutcome outcome;
  try {
    outcome = find_fixed_point(problem.domain.comm, owned, method, solution.u, [&](Array<double>& u) {
      improve(u);
      started = true;
    });
  } catch (const InputError& error) {
    if (!started) throw;
    throw RunError("the nonlinear iteration did not converge: {}", error.what());
  }
  if (outcome.change > settings.tolerance && solution.nonlinear_change <= settings.tolerance) {
    notice(
        "the diffusion that discontinuity capturing adds did not settle, and was frozen while u still "
        "changed by {:.1e}.",
        outcome.change);
  }
  solution.nonlinear_iterations += outcome.iterations;
  solution.nonlinear_change = std::max(solution.nonlinear_change, outcome.change);
}

Solution solve_steady(const Problem& problem, bool check_only) {
  FloatingBodies floating(problem);
  LinearSolver solver = problem.solver(floating.fixed(), problem.new_matrix());
  const Values load = problem.new_load();
  Solution solution;
  solution.u = starting_values(problem);
  const auto announce_assembly = [&] {
    problem.timings.announce(Phase::assemble, counted(problem.domain.comm.sum(std::ssize(solver.matrix())),
                                                      "matrix entry", "matrix entries"));
  };

  iterate(problem, problem.domain.mesh.owned, solution, [&](Array<double>& u) {
    problem.assemble(problem.terms.steady, problem.state(0, u), solver.matrix(), load);
    refuse_empty_rows(problem, solver.matrix(), floating.fixed());
    floating.balance(load);
    if (!problem.nonlinear()) {
      announce_assembly();
      problem.drop_assembler();
    }
    if (check_only) return;
    problem.timings.measure(Phase::solve, [&] {
      solver.accept_matrix();
      solver.solve(load, u);
    });
    floating.settle(solver, load, u);
  });
  if (problem.nonlinear()) announce_assembly();

  solution.reactions = solver.reactions(load, solution.u);
  solution.convergence = solver.convergence();
  return solution;
}

}  // namespace weft
