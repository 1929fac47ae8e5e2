#include "physics/scalar/schemes.hpp"

#include <cmath>
#include <deque>
#include <numbers>

#include "base/error.hpp"
#include "physics/scalar/range.hpp"
#include "solve/algebra.hpp"

namespace weft::physics {
namespace {

// Crank-Nicolson hardly damps the fast modes, which a start that misses the boundary values is full of. So
// its first steps are two halves of backward Euler each, which have the same matrix (Rannacher, 1984).
constexpr Index damped_steps = 2;

/// BDF2 magnifies the errors of a much shorter step before it.
constexpr double largest_step_ratio = 2.4;

double data_time(const Step& step) {
  return step.ends_at_jump ? step.to * (1 - casefile::time_slack) : step.to;
}

}  // namespace

bool Schemes::is_second_order(const TimeState& now, const Step& step, casefile::Scheme scheme) {
  return scheme == casefile::Scheme::crank_nicolson
             ? now.smooth_steps >= damped_steps
             : scheme == casefile::Scheme::bdf2 && now.smooth_steps > 0 &&
                   step.length <= largest_step_ratio * now.length;
}

std::vector<const Solution*> solutions_of(const TimeStates& states) {
  std::vector<const Solution*> solutions(states.size());
  std::ranges::transform(states, solutions.begin(), [](const TimeState& state) { return &state.solution; });
  return solutions;
}

Schemes::Rates Schemes::rates_of(StageEquations& equations, TimeState& state) {
  Discretisation& system = equations.system();
  const double theta = equations.stage().theta;
  state.solution.reactions = state.reactions = solve::scaled(theta, system.solver().reactions());
  Array<double> storage = equations.storage_rate();
  const Balance earlier = std::exchange(state.supplies, supplied(system, state.solution));
  Balance rates =
      completed(combination(theta, state.supplies, 1 - theta, earlier), system, system.total(storage), theta);
  Array<double> sizes(storage.size());
  std::ranges::transform(storage, sizes.begin(), [](double rate) { return std::abs(rate); });
  rates.gross += system.total(sizes) / 2;
  return {rates, std::move(storage)};
}

std::vector<Schemes::Rates> Schemes::take(const StageOf& stage_of, TimeStates& states, int max_iterations,
                                          const Sequel& then) {
  std::deque<Stage> stages;
  std::vector<StageEquations> equations;
  for (std::size_t i = 0; i < states.size(); ++i) {
    Solution& solution = states[i].solution;
    solution.time = stages.emplace_back(stage_of(i)).time;
    if (const DirichletConditions* conditions = systems_[i]->dirichlet())
      conditions->apply(solution.time, solution.u.values);
    equations.emplace_back(*systems_[i], stages.back(), solution);
  }
  std::vector<Rates> rates(states.size());
  coupling_.solve(equations, max_iterations,
                  [&](std::size_t i) { rates[i] = rates_of(equations[i], states[i]); });
  if (then) then(equations, rates);
  return rates;
}

void Schemes::finish(const TimeStates& now, const Step& step, TimeStates& next) {
  for (std::size_t i = 0; i < now.size(); ++i) {
    next[i].previous = now[i].solution.u.values;
    next[i].length = step.length;
    next[i].smooth_steps = step.ends_at_jump ? 0 : now[i].smooth_steps + 1;
    next[i].range = range_of(*systems_[i], next[i].solution.u);
    next[i].increment.gross += step.length * gross_at_rest(*systems_[i], next[i].range);
  }
}

void Schemes::prepare_trapezoid(TimeStates& states) {
  for (std::size_t i = 0; i < states.size(); ++i) {
    states[i].defect = systems_[i]->defect(states[i].solution.departure);
    states[i].supplies = supplied(*systems_[i], states[i].solution);
  }
}

// Just after the step's start, where the data have jumped if they do.
void Schemes::start_errors(TimeStates& states, const Step& step) {
  const TimeState& first = states[0];
  if (!first.error || (first.error->started() && first.smooth_steps > 0)) return;
  const double time = step.from + 1e-2 * step.length;
  coupling_.show(time, solutions_of(states));
  for (std::size_t i = 0; i < states.size(); ++i) {
    Discretisation& system = *systems_[i];
    Array<double> u = states[i].solution.u.values;
    if (const DirichletConditions* conditions = system.dirichlet()) conditions->apply(time, u);
    system.assemble({time, u, states[i].solution.rate});
    if (std::optional<GlobalError>& error = states[i].error)
      error->start(step.from, system.defect(system.plus(std::move(u), -system.problem.level)));
  }
}

std::vector<Schemes::Rates> Schemes::take_fixed(const StageOf& stage_of, TimeStates& states, double length,
                                                GlobalError::Truncation truncation) {
  const auto advance_errors = [&](std::span<StageEquations> equations, const std::vector<Rates>& rates) {
    solve::FieldVectors errors;
    for (std::size_t i = 0; i < states.size(); ++i) {
      if (std::optional<GlobalError>& error = states[i].error)
        errors.push_back(error->source(equations[i], length, truncation, rates[i].storage));
    }
    if (errors.empty()) return;
    errors = coupling_.corrections(equations, std::move(errors));
    for (std::size_t i = 0; i < states.size(); ++i) {
      if (std::optional<GlobalError>& error = states[i].error)
        error->advance(equations[i], std::move(errors[i]));
    }
  };
  return take(stage_of, states, systems_[0]->problem.input.nonlinear.max_iterations, advance_errors);
}

// The amounts of the balance follow the same recurrence as the heat.
TimeStates Schemes::fixed_step(const TimeStates& now, const Step& step, casefile::Scheme scheme) {
  const double h = step.length;
  const double end = data_time(step);
  TimeStates next = now;
  start_errors(next, step);
  solve::FieldVectors earlier(now.size());
  if (!is_second_order(now[0], step, scheme)) {
    const int parts = scheme == casefile::Scheme::crank_nicolson ? 2 : 1;
    for (int part = 1; part <= parts; ++part) {
      const auto stage_of = [&](std::size_t i) {
        return Stage{part == parts ? end : step.from + h / 2,
                     parts / h,
                     {{parts / h, earlier[i] = next[i].solution.departure}}};
      };
      for (std::size_t i = 0; const Rates& rates : take_fixed(stage_of, next, h / parts, {1, 1.0 / 2})) {
        next[i].increment =
            combination(1, part == 1 ? Balance() : next[i].increment, h / parts, rates.balance);
        ++i;
      }
    }
  } else if (scheme == casefile::Scheme::bdf2) {
    const double ratio = h / now[0].length;
    const double oldest = ratio * ratio / ((1 + ratio) * h);
    const double weight = (1 + 2 * ratio) / (1 + ratio) / h;
    const auto stage_of = [&](std::size_t i) {
      earlier[i] = systems_[i]->plus(now[i].previous, -systems_[i]->problem.level);
      return Stage{end, weight, {{(1 + ratio) / h, now[i].solution.departure}, {-oldest, earlier[i]}}};
    };
    const std::vector<Rates> rates = take_fixed(stage_of, next, h, {2, (1 + 1 / ratio) / 6});
    for (std::size_t i = 0; i < now.size(); ++i)
      next[i].increment = combination(1 / weight, rates[i].balance, oldest / weight, now[i].increment);
  } else {
    const auto stage_of = [&](std::size_t i) {
      return Stage{end, 1 / h, {{1 / h, now[i].solution.departure}}, 0.5, now[i].defect, step.from + h / 2};
    };
    const std::vector<Rates> rates = take_fixed(stage_of, next, h, {2, 1.0 / 12});
    // Its equations hold in the middle of a step, so the reactions are extrapolated to the end.
    const double beyond = h / (h + (now[0].smooth_steps > damped_steps ? now[0].length : 0));
    for (std::size_t i = 0; i < now.size(); ++i) {
      next[i].increment = combination(h, rates[i].balance, 0, {});
      if (systems_[i]->dirichlet() != nullptr)
        next[i].solution.reactions =
            solve::combination(1 + beyond, next[i].reactions, -beyond, now[i].reactions);
    }
  }
  finish(now, step, next);
  return next;
}

void Schemes::take_local_error(std::size_t field, Array<double> values, TimeState& state) {
  Discretisation& system = *systems_[field];
  const fem::Function error{"", &system.dofs(), std::move(values)};
  if (!std::isfinite(solve::sum_of_sizes(system.dofs().comm, error.values)))
    throw NotConverged("the estimate of its error is not a number.");
  state.local_error = {range_of(system, error).size(), 0};
  if (!system.problem.terms.stores_nonlinearly()) return;
  Array<double> heat(system.dofs().owned_size(), 0.0);
  system.storage().add_product(error.values, 1, heat);
  state.local_error.heat = std::abs(system.total(heat));
}

// The error is the distance from the first-order result that the first stage's rate gives. The solve takes
// out the modes that are too fast for the step, which the scheme damps as it should.
TimeStates Schemes::embedded_step(const TimeStates& now, const Step& step, int max_iterations) {
  constexpr double gamma = 1 - std::numbers::sqrt2 / 2;
  constexpr double reach = (1 - gamma) / gamma;
  const double weight = 1 / (gamma * step.length);
  TimeStates next = now;
  const std::vector<Rates> first = take(
      [&](std::size_t i) {
        return Stage{step.from + gamma * step.length, weight, {{weight, now[i].solution.departure}}};
      },
      next, max_iterations);

  solve::FieldVectors inner(now.size());
  solve::FieldVectors errors;
  const auto second_stage = [&](std::size_t i) {
    return Stage{data_time(step),
                 weight,
                 {{weight * reach, inner[i] = next[i].solution.departure},
                  {weight * (1 - reach), now[i].solution.departure}}};
  };
  const std::vector<Rates> second =
      take(second_stage, next, max_iterations,
           [&](std::span<StageEquations> equations, const std::vector<Rates>& rates) {
             for (std::size_t i = 0; i < now.size(); ++i)
               errors.push_back(solve::combination(1, rates[i].storage, -1, first[i].storage));
             errors = coupling_.corrections(equations, std::move(errors));
           });
  for (std::size_t i = 0; i < now.size(); ++i) {
    next[i].increment =
        combination((1 - gamma) * step.length, first[i].balance, gamma * step.length, second[i].balance);
    take_local_error(i, std::move(errors[i]), next[i]);
    if (systems_[i]->problem.terms.stores_nonlinearly())
      next[i].moved_heat += step.length * solve::sum_of_sizes(systems_[i]->dofs().comm,
                                                              solve::combination(1 - gamma, first[i].storage,
                                                                                 gamma, second[i].storage));
  }
  finish(now, step, next);
  return next;
}

}  // namespace weft::physics
