#include "physics/coupled/member.hpp"

#include "base/parallel.hpp"
#include "base/subject.hpp"
#include "base/warnings.hpp"

namespace weft::physics {

std::vector<const casefile::Setting*> Member::settings() const {
  std::vector<const casefile::Settings*> tables = input.loose_settings();
  for (const LabelSettings& label : labels()) tables.push_back(&label.settings);
  std::vector<const casefile::Setting*> all;
  for (const casefile::Settings* table : tables) {
    for (const auto& [key, setting] : *table) all.push_back(&setting);
  }
  if (input.time) all.push_back(&input.time->initial);
  if (input.nonlinear.guess) all.push_back(&*input.nonlinear.guess);
  return all;
}

bool Member::uses_time() const {
  return std::ranges::any_of(settings(), [](const casefile::Setting* setting) {
    return std::ranges::any_of(setting->values, [](const expression::Expression& formula) {
      return formula.uses(expression::Variable::t);
    });
  });
}

bool Member::has_live(std::initializer_list<std::string_view> keys) const {
  return std::ranges::any_of(labels(), [&](const LabelSettings& label) {
    return std::ranges::any_of(label.settings, [&](const auto& entry) {
      return std::ranges::count(keys, entry.first) > 0 &&
             std::ranges::any_of(entry.second.values, &expression::Expression::uses_live_field);
    });
  });
}

void Member::share(std::span<const casefile::Symbol* const> symbols, std::span<const mesh::Bounds> regions) {
  if (symbols.empty()) return;
  symbols_.assign(symbols.begin(), symbols.end());
  for (const casefile::Symbol* symbol : symbols)
    shared_components_ = std::max(shared_components_, symbol->component + 1);
  fem::SharedField& shared =
      shared_.emplace(dofs().comm, dofs().mesh, casefile::Symbol::elastic_components, regions);
  for (const casefile::Symbol* symbol : symbols)
    shared.bind(symbol->component, symbol->axis, *symbol->stand_in);
}

GlobalIndex Member::version(bool derives) const {
  GlobalIndex sum = version_;
  for (const Member* producer : producers) sum += derives ? producer->version_ : 0;
  return sum;
}

std::pair<double, GlobalIndex> Member::circumstances() const {
  return {uses_time() ? time_ : 0, version(true)};
}

// NOLINTBEGIN(misc-no-recursion): each member is published once.
void Member::publish() {
  const bool derives = shared_components_ > first_derived();
  if (!shared_ || std::exchange(published_, version(derives)) == version(derives)) return;
  if (derives) look();
  show(*shared_, shared_components_);
}

void Member::look() {
  for (Member* producer : producers) producer->publish();
}
// NOLINTEND(misc-no-recursion)

void Member::freeze() {
  publish();
  for (const casefile::Symbol* symbol : symbols_) symbol->stand_in->is_live = false;
}

void Member::set_state(Array<double> values) {
  state_ = std::move(values);
  ++version_;
}

void Member::start() {
  if (is_started_) return;
  look();
  about(input.name, [&] { take_first_state(); });
  is_started_ = true;
}

void Member::impose_given() {
  look();
  set_state(with_given(state_));
}

void Member::solve(int max_iterations, bool looks) {
  start();
  if (looks) look();
  about(input.name, [&] { solve_own(max_iterations); });
}

void Member::linearise() {
  look();
  about(input.name, [&] { linearise_own(); });
}

Array<double> Member::defect() {
  look();
  Array<double> result = own_defect();
  const Array<double> wanted = has_live_given() ? with_given(state_) : state_;
  parallel_for(result.size(), [&, &is_given = given()](std::size_t i) {
    result[i] = is_given[i] != 0 ? wanted[i] - state_[i] : result[i];
  });
  return result;
}

Array<double> Member::correction(std::span<const double> defect, double reduction) {
  Array<double> result = about(input.name, [&] { return own_correction(defect, reduction); });
  add_given(defect, result);
  return result;
}

void Member::add_given(std::span<const double> defect, Array<double>& correction) const {
  if (!has_live_given()) return;
  parallel_for(defect.size(), [&, &is_given = given()](std::size_t i) {
    correction[i] += is_given[i] != 0 ? defect[i] : 0;
  });
  map().update_ghosts(correction);
}

void warn_if_stalled(double change, double tolerance) {
  if (change > 10 * tolerance)
    warn("rounding",
         "the nonlinear iteration got no further than a change of {:.1e}, where solver.nonlinear_tolerance "
         "is {:g}. Raise that, if this is enough for you.",
         change, tolerance);
}

}  // namespace weft::physics
