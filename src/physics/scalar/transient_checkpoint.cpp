// What a checkpoint keeps of a time stepper. Only u, its last value and the reactions must be there.
#include <cmath>

#include "base/log.hpp"
#include "physics/scalar/transient.hpp"

namespace weft::physics {

template <class Self, class Visit>
void TimeStepper::for_each_number(Self& self, Visit&& visit) {
  visit("smooth_steps", self.now_.smooth_steps);
  visit("rejected_steps", self.now_.solution.rejected_steps);
  visit("movement", self.moved_);
  visit("moved_heat", self.now_.moved_heat);
  StepControl::for_each_number(self.control_, visit);
  RangeGuard::for_each_number(self.guard_, visit);
}

io::VertexFields TimeStepper::state() const {
  const Solution& now = solution();
  io::VertexFields fields{
      {now.u.name, now.u.values}, {"previous_" + now.u.name, now_.previous}, {"origin", origin_.values}};
  if (system_.dirichlet() != nullptr)
    fields.insert({{"reactions", now.reactions}, {"step_reactions", now_.reactions}});
  if (problem_.input.equation.capturing) fields["rate"] = now.rate;
  if (now_.error) (fields["error"] = now_.error->heat()).resize(now.u.values.size(), 0.0);
  return fields;
}

io::Checkpoint::Lists TimeStepper::lists() const {
  io::Checkpoint::Lists lists;
  history_.save(lists);
  for_each_number(*this, [&](const char* name, auto number) { lists[name] = {static_cast<double>(number)}; });
  for (const auto& [name, balance] :
       {std::pair{"balance", solution().balance}, {"step_balance", now_.increment}}) {
    const std::array numbers = balance.numbers();
    lists[name].assign(numbers.begin(), numbers.end());
  }
  return lists;
}

void TimeStepper::resume(const io::Checkpoint& start) {
  const auto list = [&](const char* name) {
    std::vector<double> numbers = start.list(name);
    problem_.domain.comm.broadcast(numbers);
    return numbers;
  };
  const auto function = [&](const std::string& name) {
    fem::Function read = origin_;
    read.assign(start.field(name));
    return std::move(read.values);
  };
  Solution& now = now_.solution;
  now.steps = now_.smooth_steps = start.step;
  now.time = time_ = start.time < settings_.end - settings_.slack() ? start.time : settings_.end;
  const bool has_same_step =
      !settings_.adaptive() && std::abs(start.step_size / settings_.step_size() - 1) < 1e-9;
  now_.length = has_same_step ? settings_.step_size() : start.step_size;
  now_.previous = function("previous_" + now.u.name);
  if (start.fields.contains("origin")) origin_.values = function("origin");
  if (start.fields.contains("error") && now_.error) now_.error.emplace(function("error"));
  if (problem_.input.equation.capturing && start.fields.contains("rate")) now.rate = start.field("rate");

  for_each_number(*this, [&]<class Number>(const char* name, Number& number) {
    if (const std::vector<double> kept = list(name); !kept.empty()) number = static_cast<Number>(kept[0]);
  });
  guard_.resume();
  if (time_ > 0 && loads_.jumps_at(time_)) {
    now_.smooth_steps = 0;
    now.time *= 1 - casefile::time_slack;
  }
  if (list("balance").empty())
    notice("the checkpoint has no balance, so that of this run starts at t = {:g}.", time_);
  for (const auto& [name, balance] :
       {std::pair{"balance", &now.balance}, {"step_balance", &now_.increment}}) {
    std::vector<double> numbers = list(name);
    numbers.resize(balance->numbers().size());
    *balance = {numbers[0], numbers[1], numbers[2], numbers[3], numbers[4]};
  }
  if (system_.dirichlet() == nullptr) return;
  now.reactions = start.field("reactions");
  now_.reactions = start.field("step_reactions");
  for (Array<double>* reactions : {&now.reactions, &now_.reactions}) reactions->resize(now.u.owned().size());
}

}  // namespace weft::physics
