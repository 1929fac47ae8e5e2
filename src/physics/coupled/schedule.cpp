#include "physics/coupled/schedule.hpp"

#include <set>

#include "base/text.hpp"
#include "base/warnings.hpp"

namespace weft::physics {
namespace {

/// Sweeps that gain less than this each give way to Newton's method.
constexpr double slowest_sweep = 0.3;

/// Whether some of a member's settings use a member, by symbols for which `counts`.
template <class Counts>
bool uses_symbol(const Member& member, std::string_view key, const Symbols& symbols, Counts&& counts) {
  return std::ranges::any_of(member.labels(), [&](const LabelSettings& label) {
    return std::ranges::any_of(label.settings, [&](const auto& entry) {
      return (key.empty() || entry.first == key) && std::ranges::any_of(symbols.in(entry.second), counts);
    });
  });
}

}  // namespace

bool depends_on(const Member& member, const Member& other, const std::function<bool(const Member&)>& passed) {
  std::set<const Member*> seen;
  for (std::vector<const Member*> open{&member}; !open.empty();) {
    const Member* next = open.back();
    open.pop_back();
    for (const Member* producer : next->producers) {
      if (producer == &other) return true;
      if (passed(*producer) && seen.insert(producer).second) open.push_back(producer);
    }
  }
  return false;
}

// A member depends on more of the others than any that it depends on from outside its group.
std::vector<Group> schedule_of(std::span<Member* const> all, const Symbols& symbols,
                               const std::function<bool(const Member&)>& wanted) {
  std::map<std::pair<int, std::vector<bool>>, std::vector<int>> by_needs;
  for (int i = 0; i < count_of(all); ++i) {
    if (!wanted(*all[i])) continue;
    std::vector<bool> needs(all.size());
    for (int j = 0; j < count_of(all); ++j)
      needs[all.size() - 1 - j] = i == j || (wanted(*all[j]) && depends_on(*all[i], *all[j], wanted));
    by_needs[{std::ranges::count(needs, true), needs}].push_back(i);
  }
  std::vector<Group> groups;
  groups.reserve(by_needs.size());
  for (const auto& [needs, numbers] : by_needs) groups.emplace_back(all, numbers, symbols);
  return groups;
}

Group::Group(std::span<Member* const> all, std::vector<int> numbers, const Symbols& symbols)
    : is_loop_(numbers.size() > 1 || std::ranges::count(all[numbers[0]]->producers, all[numbers[0]]) > 0) {
  const auto any_uses = [&](std::string_view key, auto&& counts) {
    return std::ranges::any_of(numbers,
                               [&](int user) { return uses_symbol(*all[user], key, symbols, counts); });
  };
  // Until a field has been solved for, its gradient or its velocity says nothing, while its level may.
  const std::vector<int> unordered = numbers;
  std::ranges::stable_partition(numbers, [&](int number) {
    return all[number]->input.physics == casefile::Physics::navier_stokes ||
           std::ranges::any_of(unordered, [&](int user) {
             return uses_symbol(*all[user], "", symbols, [&](const casefile::Symbol* symbol) {
               return symbol->member == number && symbol->axis;
             });
           });
  });
  std::vector<ScalarMember*> scalars;
  std::vector<expression::Expression> values;
  for (const int number : numbers) {
    members_.push_back(all[number]);
    if (auto* scalar = dynamic_cast<ScalarMember*>(all[number])) {
      scalars.push_back(scalar);
      values.push_back(symbols.value_of(number));
    }
  }
  if (!is_loop_) return;
  is_buoyant_ = std::ranges::any_of(members_, &Member::has_strength) &&
                any_uses("body_force", [&](const casefile::Symbol* symbol) {
                  return std::ranges::count(numbers, symbol->member) > 0;
                });
  // A loop of supplies passes through two members that are supplied.
  const auto is_supplied = [&](const ScalarMember* scalar) {
    return std::ranges::any_of(
        values, [&](const expression::Expression& value) { return is_supplied_by(*scalar, value); });
  };
  is_stiff_ = std::ranges::count_if(scalars, is_supplied) > 1;
  if (is_stiff_ && scalars.size() == members_.size() && ExchangeBlocks::suits(scalars))
    blocks_ = std::make_unique<ExchangeBlocks>(scalars, values);
}

std::string Group::names() const {
  std::vector<std::string> all(members_.size());
  std::ranges::transform(members_, all.begin(), [](const Member* member) { return member->input.name; });
  return (all.size() > 1 ? "fields " : "field ") + listed(all);
}

solve::CoupledSystem Group::system(bool with_blocks) {
  return {{members_.begin(), members_.end()},
          with_blocks ? blocks_.get() : nullptr,
          is_stiff_ ? solve::CoupledSystem::Kind::stiff : solve::CoupledSystem::Kind::coupled};
}

solve::FieldVectors Group::corrections(const solve::FieldVectors& defects, double reduction) {
  return system(true).corrections(defects, reduction);
}

// It ends when the next sweep would be within the tolerance. If it fails, the states are the best that it
// had.
bool Group::sweep_until_settled(int max_iterations) {
  solve::CoupledSystem fields = system(false);
  const double tolerance = members_[0]->input.nonlinear.tolerance;
  double last = HUGE_VAL;
  for (int sweep = 0; sweep < max_iterations; ++sweep) {
    const solve::FieldVectors before = fields.states();
    try {
      for (Member* member : members_) member->solve(max_iterations);
    } catch (const NotConverged&) {
      if (sweep > 0) fields.set_states(before);
      return false;
    }
    ++iterations_;
    const double change = fields.change_since(before);
    const double rate = sweep < 2 ? slowest_sweep : change / last;
    if (sweep > 0 && change * std::max(rate, 0.01) <= tolerance &&
        (rate <= slowest_sweep || change < 1e-3 * tolerance))
      return true;
    if (!(rate <= slowest_sweep)) {
      if (!(rate < 1)) fields.set_states(before);
      return false;
    }
    last = change;
  }
  return false;
}

std::string Group::failure_of(const solve::CoupledSystem::Outcome& outcome) const {
  if (!std::isfinite(outcome.change))
    return fmt::format("{} did not converge together. {}", names(), linear_failure);
  std::string cause =
      "There may be no steady state, as past thermal runaway, or nothing may fix their level. If there is "
      "one, give the fields an \"initial\" near it.";
  for (const Member* member : members_) {
    if (member->input.time && member->time() > 0)
      cause = "If the case has a time.step, remove it or shorten it.";
  }
  if (is_stiff_ && !blocks_) cause += " For a fast exchange, give them the same regions, order and joints.";
  for (const Member* member : members_) {
    if (member->has_strength()) cause = member->why_unsolved(outcome.strength);
  }
  return fmt::format("{} did not converge together: after {} they still change by {:.1e}. {}", names(),
                     counted(outcome.iterations, "iteration"), outcome.change, cause);
}

void Group::solve_by_newton(int max_iterations) {
  for (Member* member : members_) {
    member->start();
    member->impose_given();
    if (is_buoyant_ && !member->has_strength() && iterations_ == 0) member->solve(max_iterations);
  }
  solve::CoupledSystem fields = system(true);
  const solve::FieldVectors before = fields.states();
  const solve::CoupledSystem::Outcome outcome =
      fields.solve(members_[0]->input.nonlinear.tolerance, max_iterations);
  iterations_ += outcome.iterations;
  change_ = outcome.change;
  for (Member* member : members_) member->record(outcome);
  if (outcome.converged) return;
  const std::string message = failure_of(outcome);
  fields.set_states(before);  // A shorter time step may try again.
  throw NotConverged("{}", message);
}

// A last solve of each gives it the reactions and the balance of its own equations. After Newton's method
// they all see the same states, since a sweep might lead away from those.
void Group::solve(int max_iterations, const std::function<void(Member&)>& solved) {
  for (Member* member : members_) {
    if (member->input.time || member->input.nonlinear.guess) member->start();
  }
  const bool needs_newton = is_loop_ && (is_stiff_ || is_buoyant_ || sweeps_fail_ ||
                                         (sweeps_fail_ = !sweep_until_settled(max_iterations)));
  if (needs_newton) {
    solve_by_newton(max_iterations);
    for (Member* member : members_) member->look();
  }
  for (Member* member : members_) {
    if (!needs_newton || !member->has_strength()) member->solve(max_iterations, !needs_newton);
    solved(*member);
  }
  for (Member* member : members_) member->mark_solved();
}

void Group::judge() {
  warn_if_stalled(change_, members_[0]->input.nonlinear.tolerance);
  for (Member* member : members_) member->judge();
  if (sweeps_fail_ || is_stiff_ || is_buoyant_) {
    for (Member* member : members_) member->linearise();
    if (const double factor = system(false).amplification(); factor > 1.01) {
      warn("unstable_steady_state",
           "this steady state of {} is unstable: a small disturbance comes back {:.3g} times as large. {} to "
           "see where they go.",
           names(), factor,
           is_buoyant_ ? "Add [time], with steady = true for the flow and a disturbed \"initial\","
                       : "Give them an \"initial\" that is disturbed, or add [time],");
    }
  }
  for (Member* member : members_) member->mark_solved();
}

}  // namespace weft::physics
