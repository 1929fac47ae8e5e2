#include "physics/coupled/symbols.hpp"

#include <fmt/ranges.h>
#include <set>

#include "base/error.hpp"
#include "base/log.hpp"
#include "physics/scalar/terms.hpp"

namespace weft::physics {
namespace {

using expression::Expression;

/// A diffusivity may use a dissipation, but not without end.
constexpr int deepest_symbol = 4;

std::string title_of(const mesh::Mesh& mesh, const mesh::Label& label) {
  std::vector<std::string> titles;
  titles.reserve(label.groups.size());
  for (const Index group : label.groups) titles.push_back(fmt::format("\"{}\"", mesh.groups[group].title()));
  return titles.empty() ? "the cells of no region" : fmt::format("{}", fmt::join(titles, " and "));
}

}  // namespace

Symbols::Symbols(const casefile::Case& coupled) : coupled_(coupled) {
  for (const casefile::Symbol& symbol : coupled.symbols) of_field_[symbol.stand_in.get()] = &symbol;
}

std::vector<const casefile::Symbol*> Symbols::in(const Expression& formula) const {
  std::vector<const casefile::Symbol*> found;
  formula.for_each_part([&](const Expression& part) {
    if (const auto entry = of_field_.find(part.node().field.get()); entry != of_field_.end())
      found.push_back(entry->second);
    return true;
  });
  return found;
}

std::vector<const casefile::Symbol*> Symbols::in(const casefile::Setting& setting) const {
  std::vector<const casefile::Symbol*> found;
  for (const Expression& formula : setting.values) std::ranges::copy(in(formula), std::back_inserter(found));
  return found;
}

Expression Symbols::value_of(int member, int component, std::optional<int> axis) const {
  return Expression(std::ranges::find_if(coupled_.symbols, [&](const casefile::Symbol& symbol) {
                      return symbol.member == member && symbol.kind == Kind::value &&
                             symbol.component == component && symbol.axis == axis;
                    })->stand_in);
}

void Symbols::add_member(const casefile::Case& member, const partition::DofMap& dofs) {
  dimension_ = dofs.mesh.dimension;
  auto& materials = materials_.emplace_back();
  for (Index label = 0; LabelSettings & own : assign_materials(member, dofs)) {
    if (dofs.mesh.is_cell_label(label)) materials[dofs.mesh.labels[label].groups] = std::move(own.settings);
    ++label;
  }
}

const casefile::Settings* Symbols::material_of(int member, const mesh::Label& label) const {
  const auto found = materials_[member].find(label.groups);
  return found == materials_[member].end() ? nullptr : &found->second;
}

Expression Symbols::flux_of(int member, const casefile::Settings& material, int axis) const {
  const casefile::Setting& diffusivity = material.at("diffusivity");
  if (diffusivity.rows > 0 && diffusivity.rows < dimension_)
    throw InputError("{} has {} components, but the mesh is {}D.", diffusivity.place, diffusivity.rows,
                     dimension_);
  Expression flux;
  for (int e = 0; e < dimension_ && axis < dimension_; ++e)
    flux = flux - diffusivity_entry(diffusivity, axis, e) * value_of(member, 0, e);
  return flux.substituted(expression::Variable::u, value_of(member));
}

Expression Symbols::resolved(const Expression& formula, const mesh::Label& label, int depth) const {
  return formula.with_fields([&](const expression::Field& field) -> std::optional<Expression> {
    const auto entry = of_field_.find(&field);
    if (entry == of_field_.end() || entry->second->kind == Kind::value) return {};
    const auto& [member, kind, component, axis, stand_in] = *entry->second;
    const casefile::Settings* material = material_of(member, label);
    if (material == nullptr || axis >= dimension_) return 0.0;
    if (kind == Kind::velocity)
      return value_of(member, casefile::Symbol::carrying_velocity + axis.value_or(0));
    if (depth == deepest_symbol)
      throw InputError("{} is defined by its own dissipation. Write it with the field's derivatives.",
                       material->at("diffusivity").place);
    Expression meaning = axis ? flux_of(member, *material, *axis) : Expression();
    for (int d = 0; d < dimension_ && !axis; ++d)
      meaning = meaning - flux_of(member, *material, d) * value_of(member, 0, d);
    return resolved(meaning, label, depth + 1);
  });
}

const casefile::Symbol* Symbols::first_absent(const Expression& formula, const mesh::Label& label) const {
  const std::vector<const casefile::Symbol*> all = in(formula);
  const auto absent = std::ranges::find_if(
      all, [&](const casefile::Symbol* symbol) { return material_of(symbol->member, label) == nullptr; });
  return absent == all.end() ? nullptr : *absent;
}

void Symbols::refuse_absent(const casefile::Setting& setting, const casefile::Symbol& symbol,
                            std::string_view where) const {
  throw InputError(
      "{} uses {}, but field {} does not live {}. Give the formula only where it does, or add to its "
      "regions.",
      setting.place, symbol.stand_in->place, coupled_.members[symbol.member].name, where);
}

// The equation has capacity v . grad u, which is the divergence of what the flux carries only where that flux
// has no source. What a source adds has u = 0 and dilutes the rest, and what a sink takes has the u of its
// place.
void Symbols::carry_by_flux(int carrier, const mesh::Label& label, casefile::Settings& settings) const {
  const casefile::Settings* material = material_of(carrier, label);
  if (material == nullptr) return;
  const casefile::Setting& capacity = settings.at("capacity");
  if (capacity.scalar().uses(expression::Variable::u) || settings.contains("latent_heat"))
    throw InputError(
        "{} cannot be divided out of a flux, since what is stored is not in proportion to u. Give the "
        "velocity as formulas.",
        capacity.place);
  for (Expression& component : settings.at("velocity").values) component = component / capacity.scalar();

  const Expression recharge = supply(*material).substituted(expression::Variable::u, value_of(carrier));
  if (coupled_.members[carrier].time) settings["unsteady_carrier"] = {capacity.place, "1", {1.0}, 0};
  if (!recharge.is(0)) settings["recharge"] = {capacity.place, "the recharge", {recharge}, 0};
  if (recharge.constant().value_or(1) <= 0) return;
  casefile::Setting& reaction =
      settings.try_emplace("reaction", casefile::Setting{capacity.place, "0", {0.0}, 0}).first->second;
  reaction.values[0] = reaction.scalar() + select(less(0.0, recharge), recharge, 0.0);
  reaction.text += " + the recharge";
}

void Symbols::resolve_material(int member, const mesh::Mesh& mesh, const mesh::Label& label,
                               casefile::Settings& settings) const {
  if (const auto velocity = settings.find("velocity"); velocity != settings.end()) {
    const std::vector<const casefile::Symbol*> used = in(velocity->second);
    if (!used.empty() && used[0]->kind == Kind::flux) carry_by_flux(used[0]->member, label, settings);
  }
  for (auto& [key, setting] : settings) {
    const bool is_regional = setting.text.ends_with("the recharge") ||
                             std::ranges::any_of(in(setting), [](const casefile::Symbol* symbol) {
                               return symbol->kind != Kind::value;
                             });
    if (is_regional) setting.text += " in " + title_of(mesh, label);
    for (Expression& formula : setting.values) {
      if (is_regional) formula = resolved(formula, label);
      if (const casefile::Symbol* absent = first_absent(formula, label))
        refuse_absent(setting, *absent, "in " + title_of(mesh, label));
      if (key != "source") continue;
      // The member's own solver then knows how its source follows it.
      formula = formula.with_fields([own = value_of(member)](const expression::Field& field) {
        return &field == own.node().field.get() ? std::optional<Expression>(expression::Variable::u)
                                                : std::nullopt;
      });
    }
  }
}

void Symbols::resolve(int member, const mesh::Mesh& mesh, std::vector<LabelSettings>& labels) const {
  for (Index label = 0; label < count_of(labels); ++label) {
    if (mesh.is_cell_label(label)) resolve_material(member, mesh, mesh.labels[label], labels[label].settings);
  }
}

std::vector<int> carriers_of(const casefile::Case& member, const Symbols& symbols) {
  std::set<int> carriers;
  for (const casefile::Settings* settings : member.all_settings()) {
    if (!settings->contains("velocity")) continue;
    for (const casefile::Symbol* symbol : symbols.in(settings->at("velocity"))) {
      if (symbol->kind == Symbols::Kind::flux || symbol->kind == Symbols::Kind::velocity)
        carriers.insert(symbol->member);
    }
  }
  return {carriers.begin(), carriers.end()};
}

}  // namespace weft::physics
