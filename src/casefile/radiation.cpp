#include "casefile/radiation.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/warnings.hpp"
#include "casefile/named.hpp"

namespace weft::casefile {
namespace {

constexpr double stefan_boltzmann = 5.670374419e-8;

double absolute_zero(const Equation& equation, const Setting& emissivity) {
  if (equation.unit == "K" || equation.unit == "degC") return equation.unit == "K" ? 0 : -273.15;
  throw InputError(
      "{} needs the absolute temperature. Set unit = \"K\" or unit = \"degC\" under [equation], and give "
      "lengths in metres and powers in watts.",
      emissivity.place);
}

/// Without an ambient the surroundings are at absolute zero. The fourth power keeps its sign, for the trials
/// of Newton's method.
void add_radiation(const Equation& equation, Settings& settings, const Setting* ambient) {
  const Setting& emissivity = settings.at("emissivity");
  const double zero = absolute_zero(equation, emissivity);
  const auto power = [&](const expression::Expression& value) {
    const expression::Expression absolute = value - zero;
    return stefan_boltzmann * (absolute * absolute) *
           (absolute * expression::Expression(expression::Operation::abs, {absolute}));
  };
  const expression::Expression outside = ambient != nullptr ? ambient->scalar() : zero;
  if (ambient != nullptr && outside.constant().value_or(zero) < zero)
    throw InputError("{} is below absolute zero. Check equation.unit.", ambient->place);
  settings["radiation"] = {emissivity.place,
                           emissivity.text + " to " + (ambient != nullptr ? ambient->text : "nothing"),
                           {emissivity.scalar() * (power(outside) - power(expression::Variable::u))},
                           0};
}

Enclosure read_enclosure(const Patch& patch, const Section& section, Case& result) {
  Enclosure enclosure{patch.name, patch.place, {}, section.has("ambient")};
  const std::optional<Setting> ambient =
      enclosure.open ? std::optional(read_formula(section["ambient"], "t")) : std::nullopt;
  for (const Entry& entry : section["boundaries"].list()) {
    const std::string name = group_name(entry);
    const auto boundary = std::ranges::find(result.boundaries, name, &Patch::name);
    if (boundary == result.boundaries.end() || !boundary->settings.contains("emissivity"))
      throw InputError("{}: \"{}\" has no emissivity. Give it one under [boundary.{}].", entry.place(), name,
                       name);
    Settings& settings = boundary->settings;
    if (settings.contains("radiation"))
      throw InputError("{}: \"{}\" is already in an enclosure. List it once.", entry.place(), name);
    if (settings.contains("ambient") && !settings.contains("transfer")) {
      throw InputError("{} has no effect, since \"{}\" radiates within an enclosure. Give that the ambient.",
                       settings.at("ambient").place, name);
    }
    add_radiation(result.equation, settings, ambient ? &*ambient : nullptr);
    settings["radiation"].text += " in " + patch.name;
    enclosure.boundaries.push_back(static_cast<int>(boundary - result.boundaries.begin()));
  }
  if (enclosure.boundaries.empty()) section["boundaries"].refuse("must name a boundary");
  return enclosure;
}

}  // namespace

void read_radiation(const Section& root, Case& result) {
  for_each_named(root, "enclosure", [&](const Patch& patch, const Section& section) {
    result.enclosures.push_back(read_enclosure(patch, section, result));
  });
  for (Patch& boundary : result.boundaries) {
    Settings& settings = boundary.settings;
    if (!settings.contains("emissivity") || settings.contains("radiation")) continue;
    if (settings.contains("value"))
      throw InputError("{} has no effect beside a value, except in an [enclosure.NAME]. Remove one of them.",
                       settings.at("emissivity").place);
    if (!settings.contains("ambient"))
      throw InputError("{} needs an ambient to radiate to, or a place in an [enclosure.NAME].",
                       settings.at("emissivity").place);
    add_radiation(result.equation, settings, &settings.at("ambient"));
  }
}

void check_radiating_start(const Case& input) {
  const auto some_has = [](const std::vector<Patch>& patches, const char* key) {
    return std::ranges::any_of(patches, [&](const Patch& patch) { return patch.settings.contains(key); });
  };
  if (input.time && input.time->initial_is_default && input.equation.unit == "K" &&
      some_has(input.boundaries, "radiation") && !some_has(input.regions, "initial"))
    warn("default_property", "{}: the body starts at 0 K. Set time.initial.", input.file.string());
}

}  // namespace weft::casefile
