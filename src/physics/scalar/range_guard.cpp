#include "physics/scalar/range_guard.hpp"

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/warnings.hpp"

namespace weft::physics {

bool RangeGuard::mend(const Step& step, const TimeState& before, const TimeState& next, const Retry& retry,
                      bool may_lower_order) {
  constexpr double harmless_excess = 2e-3;
  allowed_.advance({step.from, next.solution.time}, before.range);
  const auto excess = [&](const TimeState& state) { return allowed_.excess(state.range); };
  const auto is_outside = [&] { return excess(next) > std::max(harmless_excess, 2 * tolerated_); };
  const auto take_if_better = [&](bool first_order) {
    try {
      return retry(first_order, [&](const TimeState& other) { return excess(other) < 0.5 * excess(next); });
    } catch (const NotConverged&) {
      return false;
    }
  };
  // After a sudden change that is usual, and `GlobalError` says whether the error has faded by the end.
  const auto& run = system_.problem.input.time;
  const bool will_fade = before.smooth_steps < 4 && run && run->end - step.to > 16 * step.length;
  const bool retries = is_outside();
  if (retries && !lumped_ && system_.storage().lump(true)) {
    lumped_ = take_if_better(false);
    system_.storage().lump(lumped_);
    if (lumped_) notice("u would leave its range at t = {:g}, so the mass is lumped from there on.", step.to);
  }
  if (is_outside() && may_lower_order && take_if_better(true) && !will_fade &&
      !std::exchange(lowered_order_, true)) {
    warn("unresolved_in_time",
         "the step to t = {:g} is so long that u would leave its range. Such steps are taken by backward "
         "Euler, which is stable but inaccurate. Remove time.step, so that Weft chooses the steps, or "
         "shorten it.",
         step.to);
  }
  if (is_outside()) tolerated_ = excess(next);
  return retries;
}

void RangeGuard::note(const TimeState& state) {
  const Problem& problem = system_.problem;
  largest_ = std::max(largest_, state.range.high);
  stops_at_zero_ = (problem.is_coupled || problem.flows_nonlinearly()) && system_.dirichlet() != nullptr &&
                   state.range.low >= 0 && allowed_.stops_at_zero(state.solution.time);
}

bool RangeGuard::bound(TimeState& next) {
  // The tolerance is far above such values, and some kinetics run away from a negative one.
  const bool is_used_up = stops_at_zero_ && next.range.low < 0 && next.range.size() < 1e-3 * largest_;
  if (is_used_up) {
    for (double& value : next.solution.u.values) value = std::max(value, 0.0);
    next.solution.departure = system_.plus(next.solution.u.values, -system_.problem.level);
    next.range = {0, std::max(0.0, next.range.high)};
  }
  next.solution.allowed = allowed_.range();

  const Problem& problem = system_.problem;
  if (!problem.input.discretisation.bounded || allowed_.range().with(next.range) == allowed_.range())
    return is_used_up;
  allowed_.warn_if_oscillating(next.range);
  Solution& solution = next.solution;
  next.increment = combination(1, next.increment, 1,
                               system_.keep_within(allowed_.range(), solution.time, solution.u.values));
  solution.departure = system_.plus(solution.u.values, -problem.level);
  next.range = range_of(system_, solution.u);
  return true;
}

}  // namespace weft::physics
