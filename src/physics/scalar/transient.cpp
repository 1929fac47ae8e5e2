#include "physics/scalar/transient.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "base/warnings.hpp"
#include "physics/scalar/diffusivity_check.hpp"
#include "physics/scalar/results.hpp"
#include "physics/scalar/steady.hpp"
#include "solve/algebra.hpp"

namespace weft::physics {
namespace {

// A fixed step is taken in parts where the data jump, and where its equations cannot be solved.
constexpr int most_jumps = 16;
constexpr int most_cuts = 8;

/// The first steps after a sudden change are never accurate, and their errors fade.
constexpr Index settling_steps = 16;

/// Each node that finishes melting puts a kink into u. That is an error of the mesh, which fades and which no
/// step could mend.
double node_slack(const Problem& problem) { return problem.terms.has_sharp_part() ? 5 : 1; }

bool is_before(double time, double other) { return time < other * (1 - casefile::time_slack); }

fem::Function first_state(Discretisation& system, const casefile::TimeSettings& settings,
                          const std::optional<io::Checkpoint>& start) {
  if (!start && !settings.from_steady) return system.initial_state();
  fem::Function u = system.zero();
  u.assign(start ? start->field(u.name) : system.first_iterate().values);
  return u;
}

}  // namespace

// The history starts from the initial condition as given. Putting the boundary values into it would add the
// heat of half a layer of cells wherever the two disagree.
TimeStepper::TimeStepper(Discretisation& system, const Reports& reports,
                         const casefile::TimeSettings& settings, const std::optional<io::Checkpoint>& start)
    : system_(system),
      problem_(system.problem),
      reports_(reports),
      settings_(settings),
      schemes_(system),
      loads_(problem_, settings.end),
      control_(settings, node_slack(problem_)),
      now_{settings.from_steady && !start ? solve_steady(system)
                                          : Solution{first_state(system, settings, start)}},
      origin_(solution().u),
      guard_(system) {
  Solution& now = now_.solution;
  now.balance = {};
  now.convergence = system.solver().convergence();
  now_.previous = now.u.values;
  if (!settings.adaptive()) now_.error.emplace();
  if (start) resume(*start);
  if (problem_.input.equation.capturing) now.rate.resize(now.u.values.size(), 0.0);
  now.departure = system.plus(now.u.values, -problem_.level);
  now_.range = range_of(system, now.u);
  prepare_trapezoid();
  start_history(start);
}

void TimeStepper::start_history(const std::optional<io::Checkpoint>& start) {
  system_.prepare();
  const Reports::Row row = reports_.history_row(solution());
  history_ = io::History::of_columns(row.titles);
  if (const int dropped = start ? history_.load(start->lists) : 0; dropped > 0)
    notice("the case no longer has {} of the checkpoint's history.csv.", counted(dropped, "column"));
  if (history_.empty()) history_.add(time_, row.values);
}

void TimeStepper::prepare_trapezoid() {
  if (settings_.adaptive() || settings_.scheme != casefile::Scheme::crank_nicolson || now_.smooth_steps == 0)
    return;
  system_.assemble({solution().time, solution().u.values, solution().rate});
  schemes_.prepare_trapezoid(now_);
}

std::vector<io::Field> TimeStepper::fields() const { return fields_of(system_, solution()); }

Instant TimeStepper::now() const {
  return {solution().steps, time_, now_.length, is_output_, time_ == settings_.end};
}

double TimeStepper::next_output() const {
  const auto next = std::ranges::upper_bound(settings_.outputs, time_, is_before);
  return next == settings_.outputs.end() ? settings_.end : *next;
}

double TimeStepper::distance_from_start(const TimeState& state) const {
  return range_of(system_,
                  {"", origin_.dofs, solve::combination(1, state.solution.u.values, -1, origin_.values)})
      .size();
}

// Without a list of outputs, the steps that Weft chooses write their fields when they pass a hundredth of the
// run.
void TimeStepper::advance() {
  const double before = time_;
  const double output = next_output();
  try {
    settings_.adaptive() ? advance_by_chosen_step() : advance_by_fixed_step();
  } catch (const NotConverged& error) {
    throw RunError("in step {}, from t = {:g}: {}", solution().steps + 1, time_, error.what());
  }
  ++now_.solution.steps;
  history_.add(time_, reports_.history_row(solution()).values);
  const bool is_listed = !is_before(time_, output);
  const auto hundredth = [&](double time) { return std::floor(100 * time / settings_.end); };
  is_output_ = is_listed || (settings_.outputs.empty() && problem_.input.output.every == 0 &&
                             hundredth(time_) > hundredth(before));

  // The first steps that Weft chooses are shorter than any mesh resolves, so only what is written counts
  // there.
  expression::Interval written =
      is_written(now(), problem_.input.output) || !settings_.adaptive() ? now_.range : expression::Interval();
  for (const double value : written.empty() ? probes() : std::vector<double>()) written = written.with(value);
  if (!written.empty()) guard_.warn_if_left(written, time_);
  mixed_capacity_ =
      mixed_capacity_ || warn_of_mixed_capacity(problem_, now_.range.with(problem_.level), time_);
  if (is_listed) check_diffusivity();
  warn_of_error(is_listed || now_.smooth_steps >= settling_steps);
  if (time_ == settings_.end) warn_of_imbalance(system_, solution());
}

void TimeStepper::check_diffusivity() {
  unresolved_diffusivity_ = unresolved_diffusivity_ || warn_of_unresolved_diffusivity(system_, solution());
}

void TimeStepper::warn_of_error(bool is_due) {
  if (!now_.error || !is_due) return;
  const double noise = noise_in(now_.range, problem_.level);
  constexpr std::string_view remedy = "Remove time.step, so that Weft chooses the steps, or shorten it.";
  if (now_.error->size() > node_slack(problem_) * settings_.tolerance * moved_ + noise) {
    warn("unresolved_in_time",
         "at t = {:g} the steps have made an error of about {:.2g}, where u has moved by {:.3g}. {}", time_,
         now_.error->size(), moved_, remedy);
  } else if (problem_.terms.has_sharp_part() && now_.smooth_steps <= 3 &&
             now_.error->change_of_rate() > 20 * settings_.tolerance && moved_ > noise &&
             now_.range.width() > 0.1 * moved_) {
    // The estimate holds the front where it is, and so misses the error of its first long leaps.
    warn("unresolved_in_time",
         "the steps up to t = {:g} are too few to follow a front of melting or freezing. {}", time_, remedy);
  } else {
    return;
  }
  now_.error.reset();
}

void TimeStepper::advance_by_fixed_step() {
  const double whole = settings_.step_size();
  const auto passed = static_cast<Index>((time_ - settings_.origin_time) / whole + 1e-6);
  const double on_grid = settings_.at(std::min(settings_.origin_step + passed + 1, settings_.steps));
  const double target = on_grid < next_output() - 1e-6 * whole ? on_grid : next_output();
  double longest = 2 * whole;
  std::optional<std::tuple<TimeState, double, double>> before_parts;
  for (int jumps = 0, cuts = 0; time_ < target;) {
    const std::optional<double> jump = jumps < most_jumps ? loads_.next_jump(time_, target) : std::nullopt;
    Step step{time_, jump.value_or(target), jump.value_or(target) - time_, jump.has_value()};
    if (step.length > 1.01 * longest) step = {time_, time_ + longest, longest};
    if (std::abs(step.length - whole) <= 1e-6 * whole) step.length = whole;
    try {
      TimeState next = attempt(step);
      missed_peak_ = missed_peak_ || loads_.warn_of_missed_peak(step.from, step.to);
      jumps += step.ends_at_jump ? 1 : 0;
      if (jumps == most_jumps && !jump && loads_.next_jump(step.from, step.to) &&
          !std::exchange(missed_peak_, true))
        warn("unresolved_in_time",
             "the data jump more than {} times in the step to t = {:g}, and the rest is missed. Remove "
             "time.step, or shorten it.",
             most_jumps, step.to);
      if (step.to < target && !before_parts) before_parts.emplace(now_, time_, moved_);
      accept(step, std::move(next));
      warn_of_error(step.ends_at_jump);
    } catch (const Interrupted&) {
      if (before_parts) std::tie(now_, time_, moved_) = std::move(*before_parts);
      throw;
    } catch (const NotConverged&) {
      if (!problem_.nonlinear() || ++cuts > most_cuts) throw;
      if (!std::exchange(was_cut_, true))
        notice("the step from t = {:g} does not converge, so such steps are taken in parts.", time_);
      longest = step.length / 2;
    }
  }
}

void TimeStepper::advance_by_chosen_step() {
  const double landing = loads_.next_corner(time_, next_output()).value_or(next_output());
  if (now_.smooth_steps == 0) control_.expect_singularity(landing - time_);
  const auto step_of = [&](double length) {
    const double to = loads_.resolved_until(time_, length < landing - time_ ? time_ + length : landing);
    const bool is_as_before = std::abs(to - time_ - now_.length) <= 1e-9 * now_.length;
    return Step{time_, to, is_as_before ? now_.length : to - time_, to == landing && loads_.jumps_at(to)};
  };
  const auto moved_by = [&](const TimeState& state) {
    return Movement{std::max(moved_, distance_from_start(state)), state.moved_heat};
  };

  for (;; ++now_.solution.rejected_steps) {
    const Step step = step_of(control_.length(landing - time_));
    if (step.length <= casefile::time_slack * time_) {
      throw RunError(
          "at t = {:g} the steps have shrunk to {:.1e}, and u reaches {:g}. It may grow without bound there, "
          "as in thermal runaway.",
          time_, step.length, now_.range.size());
    }
    std::optional<TimeState> next;
    try {
      next = attempt(step);
    } catch (const NotConverged&) {
      if (!control_.cut(step)) throw;
      continue;
    }
    const Movement moved = moved_by(*next);
    // One step adds much to all the movement so far, with an error that holds the steps back.
    const bool is_leaving_rest =
        moved.u > 1.03 * moved_ && next->local_error.u > 0.1 * settings_.tolerance * moved.u;
    if (const Step ahead = step_of(control_.longest());
        is_leaving_rest && control_.wants_look_ahead(time_) && ahead.length > 20 * step.length) {
      try {
        const Interruptible until_accepted(problem_.domain.comm);
        control_.look_ahead(ahead.to, moved_by(schemes_.embedded_step(now_, ahead, 15)));
      } catch (const NotConverged&) {
        control_.look_ahead(time_ + ahead.length / 100, {});
      }
    }
    if (control_.accepts(step, next->local_error, moved, 1e-2 * noise_in(next->range, problem_.level)))
      return accept(step, std::move(*next));
  }
}

TimeState TimeStepper::attempt(const Step& step, bool first_order) {
  const Interruptible until_accepted(problem_.domain.comm);
  if (settings_.adaptive())
    return schemes_.embedded_step(now_, step, std::min(problem_.input.nonlinear.max_iterations, 60));
  TimeState next =
      schemes_.fixed_step(now_, step, first_order ? casefile::Scheme::backward_euler : settings_.scheme);
  if (settings_.scheme == casefile::Scheme::crank_nicolson) schemes_.prepare_trapezoid(next);
  return next;
}

void TimeStepper::accept(const Step& step, TimeState next) {
  const bool may_lower_order =
      !settings_.adaptive() && Schemes::is_second_order(now_, step, settings_.scheme) && problem_.symmetric();
  const bool was_mended = guard_.mend(
      step, now_, next, [&](bool first_order) { return attempt(step, first_order); }, may_lower_order);
  Solution& solution = next.solution;
  solution.convergence = system_.solver().convergence();
  solution.balance = combination(1, now_.solution.balance, 1, next.increment);
  solution.rejected_steps = now_.solution.rejected_steps;
  moved_ = std::max(moved_, distance_from_start(next));
  // A layer starts thinner than any cell, with an error that fades. What lasts shows at the peak of a load.
  widest_ = std::max(widest_, next.range.width());
  const bool was_widest = std::exchange(is_widest_, next.range.width() >= 0.99 * widest_);
  if (was_widest && !is_widest_) check_diffusivity();
  now_ = std::move(next);
  time_ = step.to;
  if (was_mended) prepare_trapezoid();
}

void check_transient(Discretisation& system, const casefile::TimeSettings& settings,
                     const std::optional<io::Checkpoint>& start) {
  if (settings.from_steady && !start) check_steady(system);
  Array<double> u = first_state(system, settings, start).values;
  system.solver();
  const Array<double> rate(u.size(), 0.0);
  const double begin = start ? start->time : 0;
  for (const double time :
       {std::min(settings.end, begin + (settings.adaptive() ? 1e-5 * settings.end : settings.step_size())),
        settings.end}) {
    if (const DirichletConditions* conditions = system.dirichlet()) conditions->apply(time, u);
    system.assemble({time, u, rate});
    system.storage().start({time, u});
    system.storage().linearise(system.plus(u, -system.problem.level));
  }
}

}  // namespace weft::physics
