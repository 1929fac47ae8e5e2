#include "physics/scalar/transient.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/subject.hpp"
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

std::vector<Discretisation*> systems_of(const std::vector<TimeStepper::Start>& starts) {
  std::vector<Discretisation*> systems(starts.size());
  std::ranges::transform(starts, systems.begin(), &TimeStepper::Start::system);
  return systems;
}

}  // namespace

fem::Function first_state(Discretisation& system, const io::Checkpoint* start) {
  const casefile::Case& input = system.problem.input;
  if (start == nullptr && input.time && !input.time->from_steady) return system.initial_state();
  fem::Function u = system.zero();
  u.assign(start != nullptr ? start->field(input.name.empty() ? u.name : input.name + "." + u.name)
                            : system.first_iterate().values);
  return u;
}

// The history starts from the initial condition as given. Putting the boundary values into it would add the
// heat of half a layer of cells wherever the two disagree.
TimeStepper::TimeStepper(std::vector<Start> starts, Coupling& coupling, RowOf row_of,
                         const casefile::TimeSettings& settings)
    : coupling_(coupling),
      row_of_(std::move(row_of)),
      settings_(settings),
      schemes_(systems_of(starts), coupling),
      loads_(starts[0].system->problem.domain.mesh.bounds, settings.end),
      control_(settings, std::ranges::any_of(starts, [](const Start& start) {
                 return start.system->problem.terms.has_sharp_part();
               })) {
  for (const Start& start : starts)
    loads_.add(LoadTimes::data_of(start.system->problem), start.system->problem.level);
  loads_.add(coupling.steady_data(), starts[0].system->problem.level);
  for (auto& [system, first, checkpoint] : starts) {
    tracks_.push_back({*system, first.u});
    TimeState& state = now_.emplace_back(TimeState{std::move(first)});
    Solution& now = state.solution;
    now.balance = {};
    now.convergence = system->solver().convergence();
    state.previous = now.u.values;
    if (!settings.adaptive()) state.error.emplace();
    if (checkpoint != nullptr) resume(now_.size() - 1, *checkpoint);
    if (system->problem.input.equation.capturing) now.rate.resize(now.u.values.size(), 0.0);
    now.departure = system->plus(now.u.values, -system->problem.level);
    state.range = range_of(*system, now.u);
  }
  coupling_.show(solution(0).time, solutions_of(now_));
  prepare_trapezoid();
  start_history(starts[0].checkpoint);
}

void TimeStepper::start_history(const io::Checkpoint* start) {
  for (const Track& track : tracks_) track.system.prepare();
  const Reports::Row row = row_of_(solutions_of(now_));
  history_ = io::History::of_columns(row.titles);
  if (const int dropped = start != nullptr ? history_.load(start->lists) : 0; dropped > 0)
    notice("the case no longer has {} of the checkpoint's history.csv.", counted(dropped, "column"));
  if (history_.empty()) history_.add(time_, row.values);
}

void TimeStepper::prepare_trapezoid() {
  if (settings_.adaptive() || settings_.scheme != casefile::Scheme::crank_nicolson ||
      now_[0].smooth_steps == 0)
    return;
  for (std::size_t i = 0; i < now_.size(); ++i)
    tracks_[i].system.assemble({solution(i).time, solution(i).u.values, solution(i).rate});
  schemes_.prepare_trapezoid(now_);
}

Instant TimeStepper::now() const {
  return {solution(0).steps, time_, now_[0].length, is_output_, time_ == settings_.end};
}

double TimeStepper::next_output() const {
  const auto next = std::ranges::upper_bound(settings_.outputs, time_, is_before);
  return next == settings_.outputs.end() ? settings_.end : *next;
}

double TimeStepper::Track::distance_from_start(const TimeState& state) const {
  return range_of(system,
                  {"", origin.dofs, solve::combination(1, state.solution.u.values, -1, origin.values)})
      .size();
}

void TimeStepper::Track::check_diffusivity(const Solution& solution) {
  unresolved_diffusivity = unresolved_diffusivity || warn_of_unresolved_diffusivity(system, solution);
}

// Without a list of outputs, the steps that Weft chooses write their fields when they pass a hundredth of the
// run.
void TimeStepper::advance() {
  const double before = time_;
  const double output = next_output();
  try {
    settings_.adaptive() ? advance_by_chosen_step() : advance_by_fixed_step();
  } catch (const NotConverged& error) {
    throw RunError("in step {}, from t = {:g}: {}", solution(0).steps + 1, time_, error.what());
  }
  for (TimeState& state : now_) ++state.solution.steps;
  history_.add(time_, row_of_(solutions_of(now_)).values);

  const bool is_listed = !is_before(time_, output);
  const auto hundredth = [&](double time) { return std::floor(100 * time / settings_.end); };
  is_output_ = is_listed || (settings_.outputs.empty() && first_problem().input.output.every == 0 &&
                             hundredth(time_) > hundredth(before));
  for (std::size_t i = 0; i < now_.size(); ++i) watch(i, is_listed);
  if (is_listed || now_[0].smooth_steps >= settling_steps) warn_of_errors();
  for (std::size_t i = 0; i < now_.size() && time_ == settings_.end; ++i)
    about(tracks_[i].name(), [&] { warn_of_imbalance(tracks_[i].system, solution(i)); });
}

// The first steps that Weft chooses are shorter than any mesh resolves, so only what is written counts there.
void TimeStepper::watch(std::size_t field, bool is_listed) {
  Track& track = tracks_[field];
  const Subject subject(track.name());
  const Problem& problem = track.system.problem;
  const expression::Interval& range = now_[field].range;
  track.guard.note(now_[field]);
  expression::Interval written =
      is_written(now(), problem.input.output) || !settings_.adaptive() ? range : expression::Interval();
  for (const double value : written.empty() ? track.system.probes(solution(field).u) : std::vector<double>())
    written = written.with(value);
  if (!written.empty()) track.guard.warn_if_left(written, time_);
  track.mixed_capacity =
      track.mixed_capacity || warn_of_mixed_capacity(problem, range.with(problem.level), time_);
  if (is_listed) track.check_diffusivity(solution(field));
}

bool TimeStepper::warn_of_error(std::size_t field) {
  const TimeState& state = now_[field];
  if (!state.error) return false;
  const Subject subject(tracks_[field].name());
  const Problem& problem = tracks_[field].system.problem;
  const double moved = tracks_[field].moved;
  const double noise = noise_in(state.range, problem.level);
  constexpr std::string_view remedy = "Remove time.step, so that Weft chooses the steps, or shorten it.";
  if (state.error->size() > node_slack(problem) * settings_.tolerance * moved + noise) {
    warn("unresolved_in_time",
         "at t = {:g} the steps have made an error of about {:.2g}, where {} has moved by {:.3g}. {}", time_,
         state.error->size(), problem.input.name.empty() ? "u" : "it", moved, remedy);
    return true;
  }
  // The estimate holds the front where it is, and so misses the error of its first long leaps.
  const bool leaps = problem.terms.has_sharp_part() && state.smooth_steps <= 3 &&
                     state.error->change_of_rate() > 20 * settings_.tolerance && moved > noise &&
                     state.range.width() > 0.1 * moved;
  if (leaps)
    warn("unresolved_in_time",
         "the steps up to t = {:g} are too few to follow a front of melting or freezing. {}", time_, remedy);
  return leaps;
}

void TimeStepper::warn_of_errors() {
  for (std::size_t i = 0; i < now_.size(); ++i) {
    if (!warn_of_error(i)) continue;
    for (TimeState& state : now_) state.error.reset();
  }
}

void TimeStepper::advance_by_fixed_step() {
  const double whole = settings_.step_size();
  const auto passed = static_cast<Index>((time_ - settings_.origin_time) / whole + 1e-6);
  const double on_grid = settings_.at(std::min(settings_.origin_step + passed + 1, settings_.steps));
  const double target = on_grid < next_output() - 1e-6 * whole ? on_grid : next_output();
  double longest = 2 * whole;
  std::optional<std::pair<TimeStates, double>> before_parts;
  std::vector<double> moved_before;
  for (int jumps = 0, cuts = 0; time_ < target;) {
    const std::optional<double> jump = jumps < most_jumps ? loads_.next_jump(time_, target) : std::nullopt;
    Step step{time_, jump.value_or(target), jump.value_or(target) - time_, jump.has_value()};
    if (step.length > 1.01 * longest) step = {time_, time_ + longest, longest};
    if (std::abs(step.length - whole) <= 1e-6 * whole) step.length = whole;
    try {
      TimeStates next = attempt(step);
      missed_peak_ = missed_peak_ || loads_.warn_of_missed_peak(step.from, step.to);
      jumps += step.ends_at_jump ? 1 : 0;
      if (jumps == most_jumps && !jump && loads_.next_jump(step.from, step.to) &&
          !std::exchange(missed_peak_, true))
        warn("unresolved_in_time",
             "the data jump more than {} times in the step to t = {:g}, and the rest is missed. Remove "
             "time.step, or shorten it.",
             most_jumps, step.to);
      if (step.to < target && !before_parts) {
        before_parts.emplace(now_, time_);
        std::ranges::transform(tracks_, std::back_inserter(moved_before), &Track::moved);
      }
      accept(step, std::move(next));
      if (step.ends_at_jump) warn_of_errors();
    } catch (const Interrupted&) {
      if (before_parts) std::tie(now_, time_) = std::move(*before_parts);
      for (std::size_t i = 0; i < moved_before.size(); ++i) tracks_[i].moved = moved_before[i];
      throw;
    } catch (const NotConverged&) {
      if ((!first_problem().nonlinear() && first_problem().input.name.empty()) || ++cuts > most_cuts) throw;
      if (!std::exchange(was_cut_, true))
        notice("the step from t = {:g} does not converge, so such steps are taken in parts.", time_);
      longest = step.length / 2;
    }
  }
}

void TimeStepper::look_ahead(const Step& ahead) {
  try {
    const Interruptible until_accepted(first_problem().domain.comm);
    const TimeStates later = schemes_.embedded_step(now_, ahead, 15);
    for (std::size_t i = 0; i < now_.size(); ++i)
      tracks_[i].ahead = {std::max(tracks_[i].moved, tracks_[i].distance_from_start(later[i])),
                          later[i].moved_heat};
    control_.set_horizon(ahead.to);
  } catch (const NotConverged&) {
    for (Track& track : tracks_) track.ahead = {};
    control_.set_horizon(time_ + ahead.length / 100);
  }
}

void TimeStepper::advance_by_chosen_step() {
  const double landing = loads_.next_corner(time_, next_output()).value_or(next_output());
  if (now_[0].smooth_steps == 0) control_.expect_singularity(landing - time_);
  const auto step_of = [&](double length) {
    const double to = loads_.resolved_until(time_, length < landing - time_ ? time_ + length : landing);
    const bool is_as_before = std::abs(to - time_ - now_[0].length) <= 1e-9 * now_[0].length;
    return Step{time_, to, is_as_before ? now_[0].length : to - time_, to == landing && loads_.jumps_at(to)};
  };

  for (;; ++now_[0].solution.rejected_steps) {
    const Step step = step_of(control_.length(landing - time_));
    if (step.length <= casefile::time_slack * time_) {
      throw RunError(
          "at t = {:g} the steps have shrunk to {:.1e}, and u reaches {:g}. It may grow without bound there, "
          "as in thermal runaway.",
          time_, step.length, std::ranges::max(now_ | std::views::transform([](const TimeState& state) {
                                                 return state.range.size();
                                               })));
    }
    TimeStates next;
    try {
      next = attempt(step);
    } catch (const NotConverged&) {
      if (!control_.cut(step)) throw;
      continue;
    }
    std::vector<Movement> moved;
    bool is_leaving_rest = false;
    for (std::size_t i = 0; i < next.size(); ++i) {
      const double u = std::max(tracks_[i].moved, tracks_[i].distance_from_start(next[i]));
      moved.push_back({u, next[i].moved_heat});
      // One step adds much to all the movement so far, with an error that holds the steps back.
      is_leaving_rest |= u > 1.03 * tracks_[i].moved && next[i].local_error.u > 0.1 * settings_.tolerance * u;
    }
    if (const Step ahead = step_of(control_.longest());
        is_leaving_rest && control_.wants_look_ahead(time_) && ahead.length > 20 * step.length)
      look_ahead(ahead);
    double ratio = 0;
    for (std::size_t i = 0; i < next.size(); ++i) {
      const Problem& problem = tracks_[i].system.problem;
      ratio = std::max(ratio,
                       control_.excess(next[i].local_error, moved[i], tracks_[i].ahead,
                                       1e-2 * noise_in(next[i].range, problem.level), node_slack(problem)));
    }
    if (control_.accepts(step, ratio)) return accept(step, std::move(next));
  }
}

TimeStates TimeStepper::attempt(const Step& step, bool first_order) {
  const Interruptible until_accepted(first_problem().domain.comm);
  if (settings_.adaptive())
    return schemes_.embedded_step(now_, step, std::min(first_problem().input.nonlinear.max_iterations, 60));
  TimeStates next =
      schemes_.fixed_step(now_, step, first_order ? casefile::Scheme::backward_euler : settings_.scheme);
  if (settings_.scheme == casefile::Scheme::crank_nicolson) schemes_.prepare_trapezoid(next);
  return next;
}

void TimeStepper::accept(const Step& step, TimeStates next) {
  const bool is_second_order =
      !settings_.adaptive() && Schemes::is_second_order(now_[0], step, settings_.scheme);
  bool was_mended = false;
  coupling_.show(next[0].solution.time, solutions_of(next));
  for (std::size_t i = 0; i < next.size(); ++i) {
    const auto retry = [&](bool first_order, const std::function<bool(const TimeState&)>& is_better) {
      TimeStates others = attempt(step, first_order);
      if (!is_better(others[i])) return false;
      std::ranges::move(others, next.begin());
      return true;
    };
    const Subject subject(tracks_[i].name());
    was_mended |= tracks_[i].guard.mend(step, now_[i], next[i], retry,
                                        is_second_order && tracks_[i].system.problem.symmetric());
  }
  for (std::size_t i = 0; i < next.size(); ++i) {
    Track& track = tracks_[i];
    const Subject subject(track.name());
    was_mended |= track.guard.bound(next[i]);
    Solution& solution = next[i].solution;
    solution.convergence = track.system.solver().convergence();
    solution.balance = combination(1, now_[i].solution.balance, 1, next[i].increment);
    solution.rejected_steps = now_[0].solution.rejected_steps;
    track.moved = std::max(track.moved, track.distance_from_start(next[i]));
    // A layer starts thinner than any cell, with an error that fades. What lasts shows at the peak of a load.
    track.widest = std::max(track.widest, next[i].range.width());
    const bool was_widest = std::exchange(track.is_widest, next[i].range.width() >= 0.99 * track.widest);
    if (was_widest && !track.is_widest) track.check_diffusivity(now_[i].solution);
  }
  now_ = std::move(next);
  time_ = step.to;
  if (!was_mended) return;
  coupling_.show(solution(0).time, solutions_of(now_));
  prepare_trapezoid();
}

void check_transient(Discretisation& system, const casefile::TimeSettings& settings,
                     const std::optional<io::Checkpoint>& start) {
  if (settings.from_steady && !start) check_steady(system);
  Array<double> u = first_state(system, start ? &*start : nullptr).values;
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
