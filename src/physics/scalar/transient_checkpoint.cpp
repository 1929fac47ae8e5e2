// What a checkpoint keeps of a time stepper. Only u, its last value and the reactions must be there.
#include <cmath>

#include "base/log.hpp"
#include "physics/scalar/transient.hpp"

namespace weft::physics {

template <class Self, class Visit>
void TimeStepper::for_each_number(Self& self, std::size_t field, Visit&& visit) {
  auto& track = self.tracks_[field];
  auto& state = self.now_[field];
  const auto visit_own = [&](const char* name, auto& number) { visit(track.named(name), number); };
  visit("smooth_steps", state.smooth_steps);
  visit("rejected_steps", state.solution.rejected_steps);
  StepControl::for_each_number(self.control_, visit);
  visit_own("movement", track.moved);
  visit_own("moved_heat", state.moved_heat);
  visit_own("movement_ahead", track.ahead.u);
  visit_own("heat_ahead", track.ahead.heat);
  RangeGuard::for_each_number(track.guard, visit_own);
}

io::VertexFields TimeStepper::state_of(std::size_t field) const {
  const Track& track = tracks_[field];
  const TimeState& state = now_[field];
  const Solution& now = state.solution;
  io::VertexFields fields{{track.named(now.u.name), now.u.values},
                          {track.named("previous_" + now.u.name), state.previous},
                          {track.named("origin"), track.origin.values}};
  if (track.system.dirichlet() != nullptr)
    fields.insert(
        {{track.named("reactions"), now.reactions}, {track.named("step_reactions"), state.reactions}});
  if (track.system.problem.input.equation.capturing) fields[track.named("rate")] = now.rate;
  if (state.error) (fields[track.named("error")] = state.error->heat()).resize(now.u.values.size(), 0.0);
  return fields;
}

io::Checkpoint::Lists TimeStepper::lists() const {
  io::Checkpoint::Lists lists;
  history_.save(lists);
  for (std::size_t i = 0; i < now_.size(); ++i) {
    for_each_number(*this, i, [&](const std::string& name, auto number) {
      lists.try_emplace(name, 1, static_cast<double>(number));
    });
    for (const auto& [name, balance] :
         {std::pair{"balance", solution(i).balance}, {"step_balance", now_[i].increment}}) {
      const std::array numbers = balance.numbers();
      lists[tracks_[i].named(name)].assign(numbers.begin(), numbers.end());
    }
  }
  return lists;
}

void TimeStepper::resume(std::size_t field, const io::Checkpoint& start) {
  Track& track = tracks_[field];
  TimeState& state = now_[field];
  const Problem& problem = track.system.problem;
  const auto list = [&](const std::string& name) {
    std::vector<double> numbers = start.list(name);
    problem.domain.comm.broadcast(numbers);
    return numbers;
  };
  const auto has = [&](const char* name) { return start.fields.contains(track.named(name)); };
  const auto function = [&](const std::string& name) {
    fem::Function read = track.origin;
    read.assign(start.field(track.named(name)));
    return std::move(read.values);
  };

  Solution& now = state.solution;
  now.steps = state.smooth_steps = start.step;
  now.time = time_ = start.time < settings_.end - settings_.slack() ? start.time : settings_.end;
  const bool has_same_step =
      !settings_.adaptive() && std::abs(start.step_size / settings_.step_size() - 1) < 1e-9;
  state.length = has_same_step ? settings_.step_size() : start.step_size;
  state.previous = function("previous_" + now.u.name);
  if (has("origin")) track.origin.values = function("origin");
  if (has("error") && state.error) state.error.emplace(function("error"));
  if (problem.input.equation.capturing && has("rate")) now.rate = start.field(track.named("rate"));
  for_each_number(*this, field, [&]<class Number>(const std::string& name, Number& number) {
    if (const std::vector<double> kept = list(name); !kept.empty()) number = static_cast<Number>(kept[0]);
  });
  track.guard.resume();
  if (time_ > 0 && loads_.jumps_at(time_)) {
    state.smooth_steps = 0;
    now.time *= 1 - casefile::time_slack;
  }

  if (list(track.named("balance")).empty())
    notice("the checkpoint has no balance, so that of this run starts at t = {:g}.", time_);
  for (const auto& [name, balance] :
       {std::pair{"balance", &now.balance}, {"step_balance", &state.increment}}) {
    std::vector<double> numbers = list(track.named(name));
    numbers.resize(balance->numbers().size());
    *balance = {numbers[0], numbers[1], numbers[2], numbers[3], numbers[4]};
  }
  if (track.system.dirichlet() == nullptr) return;
  now.reactions = start.field(track.named("reactions"));
  state.reactions = start.field(track.named("step_reactions"));
  for (Array<double>* reactions : {&now.reactions, &state.reactions}) reactions->resize(now.u.owned().size());
}

}  // namespace weft::physics
