#include "physics/coupled/transient.hpp"

#include "base/subject.hpp"

namespace weft::physics {
namespace {

bool any_member(const Member& /*member*/) { return true; }

bool is_needed_by(const Member& member, std::span<Member* const> users) {
  return std::ranges::any_of(
      users, [&](const Member* user) { return user == &member || depends_on(*user, member, any_member); });
}

class CoupledStepper final : public TimeStepper {
 public:
  CoupledStepper(CoupledCase& coupled, CoupledStages& stages, const casefile::TimeSettings& time)
      : TimeStepper(
            stages.starts(), stages, [&](auto solutions) { return history_row(coupled, stages, solutions); },
            time),
        coupled_(coupled),
        stages_(stages) {}

  /// The stepper counts its steps and keeps its balances in its own solutions.
  void show_all() const {
    std::vector<const Solution*> solutions(stages_.stepped().size());
    for (std::size_t i = 0; i < solutions.size(); ++i) solutions[i] = &solution(i);
    stages_.show(solution(0).time, solutions);
    stages_.update(coupled_.members);
  }

  std::vector<double> probes() const override {
    std::vector<double> all;
    if (coupled_.input.output.probes.empty()) return all;
    show_all();
    for (const auto& [title, values] : coupled_.probes()) all.insert(all.end(), values.begin(), values.end());
    return all;
  }

  std::vector<io::Field> fields() const override {
    show_all();
    return coupled_.fields();
  }

  io::VertexFields state() const override {
    io::VertexFields all;
    for (std::size_t i = 0; const ScalarMember* member : stages_.stepped()) {
      for (auto& [name, values] : state_of(i++)) {
        values.resize(member->dofs().ghosted_size(), 0.0);
        member->dofs().update_ghosts(values);
        for (double& value : all[name] = coupled_.output().at_nodes(*member, values))
          value = std::isnan(value) ? 0 : value;
      }
    }
    return all;
  }

 private:
  static Reports::Row history_row(const CoupledCase& coupled, CoupledStages& stages,
                                  std::span<const Solution* const> solutions) {
    std::vector<Member*> wanted = coupled.reported();
    std::ranges::copy_if(coupled.members, std::back_inserter(wanted), [](const Member* member) {
      return member->input.physics == casefile::Physics::scalar;
    });
    stages.show(solutions[0]->time, solutions);
    stages.update(wanted);
    Reports::Row row{{}, coupled.reports(solutions[0]->time)};
    for (const casefile::Report& report : coupled.input.reports) row.titles.push_back(report.name);
    for (Member* member : coupled.members) {
      const auto* scalar = dynamic_cast<const ScalarMember*>(member);
      if (scalar == nullptr) continue;
      member->look();
      const Reports::Row own = scalar->setup.reports.history_row(scalar->solution());
      row.titles.insert(row.titles.end(), own.titles.begin(), own.titles.end());
      row.values.insert(row.values.end(), own.values.begin(), own.values.end());
    }
    return row;
  }

  CoupledCase& coupled_;
  CoupledStages& stages_;
};

}  // namespace

bool is_constant(const Member& member, std::span<Member* const> all) {
  return std::ranges::none_of(all, [&](const Member* other) {
    return (other->input.time || other->uses_time()) &&
           (other == &member || depends_on(member, *other, any_member));
  });
}

void refuse_transient_flow(std::span<Member* const> all) {
  for (const Member* member : all) {
    if (member->input.physics != casefile::Physics::navier_stokes || member->input.steady ||
        is_constant(*member, all))
      continue;
    throw InputError(
        "{} follows t or a transient field, and Weft has no transient flow. If the flow settles much faster "
        "than those change, give it "
        "steady = true, and it is solved anew at each time.",
        member->input.place);
  }
}

CoupledStages::CoupledStages(CoupledCase& coupled, const io::Checkpoint* checkpoint) : coupled_(coupled) {
  for (Member* member : coupled.members) {
    if (member->input.time) stepped_.push_back(&dynamic_cast<ScalarMember&>(*member));
  }
  checkpoints_.reserve(stepped_.size());
  for (ScalarMember* member : checkpoint != nullptr ? stepped_ : std::vector<ScalarMember*>()) {
    io::Checkpoint& own = checkpoints_.emplace_back(io::Checkpoint{
        checkpoint->file, checkpoint->step, checkpoint->time, checkpoint->step_size, {}, checkpoint->lists});
    for (const auto& [name, values] : checkpoint->fields) {
      if (name.starts_with(member->input.name + "."))
        own.fields[name] = coupled.output().at_nodes_of(*member, values);
    }
    member->resume_from(own);
  }
  start_members(checkpoint != nullptr ? checkpoint->time : 0);

  const std::vector<Member*> stepped(stepped_.begin(), stepped_.end());
  const auto changes = [&](const Member& member) { return !is_constant(member, coupled.members); };
  stage_groups_ = schedule_of(coupled.members, coupled.symbols, [&](const Member& member) {
    return changes(member) && is_needed_by(member, stepped);
  });
  steady_groups_ = schedule_of(coupled.members, coupled.symbols,
                               [&](const Member& member) { return changes(member) && !member.input.time; });
}

void CoupledStages::start_members(double time) {
  set_time(time);
  const auto starts_steady = [&](const Member& member) {
    return !member.input.time || (member.input.time->from_steady && checkpoints_.empty());
  };
  for (const Group& whole : schedule_of(coupled_.members, coupled_.symbols, any_member)) {
    for (Member* member : whole.members()) {
      if (!starts_steady(*member)) member->start();
    }
    const auto is_solved_now = [&](const Member& member) {
      return starts_steady(member) && std::ranges::count(whole.members(), &member) > 0;
    };
    for (Group& group : schedule_of(coupled_.members, coupled_.symbols, is_solved_now)) {
      group.solve(coupled_.input.nonlinear.max_iterations);
      // A field that follows the others is judged at the end, when they are no longer as rough as a start may
      // be.
      if (is_constant(*group.members()[0], coupled_.members) ||
          std::ranges::any_of(group.members(),
                              [](const Member* member) { return member->input.time.has_value(); }))
        group.judge();
    }
    for (Member* member : whole.members()) {
      if (is_constant(*member, coupled_.members)) member->freeze();
    }
  }
}

std::vector<TimeStepper::Start> CoupledStages::starts() const {
  std::vector<TimeStepper::Start> all;
  all.reserve(stepped_.size());
  for (std::size_t i = 0; i < stepped_.size(); ++i)
    all.push_back(
        {&stepped_[i]->system, stepped_[i]->solution(), checkpoints_.empty() ? nullptr : &checkpoints_[i]});
  return all;
}

void CoupledStages::set_time(double time) {
  for (Member* member : coupled_.members) member->set_time(time);
}

void CoupledStages::solve(std::span<StageEquations> fields, int max_iterations,
                          const std::function<void(std::size_t)>& solved) {
  set_time(fields[0].stage().time);
  for (std::size_t i = 0; i < stepped_.size(); ++i) stepped_[i]->enter_stage(fields[i]);
  for (Group& group : stage_groups_) {
    if (std::ranges::all_of(group.members(), &Member::is_solved)) continue;
    group.solve(max_iterations, [&](const Member& member) {
      if (const auto found = std::ranges::find(stepped_, &member); found != stepped_.end())
        solved(found - stepped_.begin());
    });
  }
}

solve::FieldVectors CoupledStages::corrections(std::span<StageEquations> fields,
                                               solve::FieldVectors defects) {
  for (Group& group : stage_groups_) {
    std::vector<std::size_t> places;
    solve::FieldVectors own;
    for (const Member* member : group.members()) {
      const std::size_t place = places.emplace_back(std::ranges::find(stepped_, member) - stepped_.begin());
      Array<double>& defect =
          own.emplace_back(place < fields.size() ? defects[place] : filled(member->map().owned_size(), 0.0));
      for (std::size_t i = 0; i < defect.size(); ++i) defect[i] = member->given()[i] != 0 ? 0 : defect[i];
    }
    if (group.is_stiff()) own = group.corrections(own, rough * rough);
    for (std::size_t i = 0; i < places.size(); ++i) {
      if (places[i] < fields.size())
        defects[places[i]] =
            group.is_stiff() ? std::move(own[i]) : correction_of(fields[places[i]].system(), own[i]);
    }
  }
  return defects;
}

void CoupledStages::show(double time, std::span<const Solution* const> solutions) {
  set_time(time);
  for (std::size_t i = 0; i < stepped_.size(); ++i) {
    stepped_[i]->leave_stage();
    stepped_[i]->adopt(*solutions[i]);
  }
  update(std::vector<Member*>(stepped_.begin(), stepped_.end()));
  for (ScalarMember* member : stepped_) member->look();
}

void CoupledStages::update(std::span<Member* const> wanted) {
  for (Group& group : steady_groups_) {
    if (is_needed_by(*group.members()[0], wanted) &&
        !std::ranges::all_of(group.members(), &Member::is_solved))
      group.solve(coupled_.input.nonlinear.max_iterations);
  }
}

void CoupledStages::conclude() {
  update(coupled_.members);
  for (Group& group : steady_groups_) group.judge();
}

std::vector<const casefile::Setting*> CoupledStages::steady_data() const {
  std::vector<const casefile::Setting*> all;
  for (const Group& group : steady_groups_) {
    for (const Member* member : group.members())
      std::ranges::copy(member->settings(), std::back_inserter(all));
  }
  return all;
}

int CoupledStages::iterations() const {
  int sum = 0;
  for (const std::vector<Group>* groups : {&stage_groups_, &steady_groups_}) {
    for (const Group& group : *groups) sum += group.iterations();
  }
  return sum;
}

nlohmann::ordered_json integrate_in_time(CoupledCase& coupled, CoupledStages& stages, RunContext& context) {
  const casefile::TimeSettings& time = *coupled.input.time;  // NOLINT(bugprone-unchecked-optional-access)
  const partition::DofMap& dofs = coupled.output().dofs();
  CoupledStepper stepper(coupled, stages, time);
  casefile::OutputSettings output = coupled.input.output;
  if (!output.probes.empty())
    std::ranges::copy(coupled.probes() | std::views::keys, std::back_inserter(output.probed));
  march(stepper, dofs.comm, dofs.mesh, time, output, context);
  stepper.show_all();
  stages.conclude();
  return {{"end", time.end},
          {"steps", stepper.solution(0).steps},
          {"rejected_steps", stepper.solution(0).rejected_steps}};
}

}  // namespace weft::physics
