#include "casefile/assembly.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "casefile/coefficients.hpp"

namespace weft::casefile {
namespace {

constexpr double stefan_boltzmann = 5.670374419e-8;
constexpr GlobalIndex most_line_points = 100'000;

/// Calls `read(patch, section)` for each `[kind.NAME]`, with a patch that has its name and place.
template <class Read>
void for_each_named(const Section& root, const std::string& kind, Read&& read) {
  if (!root.has(kind)) return;
  for (const auto& [name, entry] : named_entries(root[kind], kind))
    read(Patch{name, entry.place(), {}, {}}, Section(entry, kind + ".NAME"));
}

/// A group may be named by its number.
std::string group_name(const Entry& entry) {
  return entry.node().is_integer() ? text_of(entry.node()) : entry.text();
}

std::optional<double> read_gap(const Section& section) {
  if (!section.has("gap")) return {};
  if (section["gap"].number() < 0) section["gap"].refuse("must not be negative");
  return section["gap"].number();
}

Contact read_contact(Patch patch, const Section& section) {
  section.exclude("resistance", "conductance");
  const bool conducts = section.has("conductance");
  if (!conducts && !section.has("resistance"))
    throw InputError("{} needs a resistance or a conductance. To tie its sides, set resistance = 0.",
                     section.place());
  const Entry given = section[conducts ? "conductance" : "resistance"];
  Setting& resistance = patch.settings["resistance"] = read_coefficient(given, "xyztu");
  if (!(resistance.scalar().constant().value_or(0) >= 0)) given.refuse("must not be negative");
  if (conducts)
    resistance = {resistance.place,
                  "1/" + resistance.text,
                  {select(resistance.scalar(), 1.0 / resistance.scalar(), HUGE_VAL)},
                  0};

  Contact contact{std::move(patch), {}, read_gap(section)};
  if (!section.has("between")) return contact;
  std::ranges::transform(section["between"].list(), std::back_inserter(contact.between), group_name);
  if (contact.between.size() != 2 || contact.between[0] == contact.between[1])
    section["between"].refuse("must name two regions or two boundaries");
  return contact;
}

Periodic read_periodic(Patch patch, const Section& section) {
  patch.settings["jump"] = read_formula(section["jump"], "t");
  Periodic periodic{std::move(patch), group_name(section["from"]), group_name(section["to"]),
                    read_gap(section)};
  if (periodic.from == periodic.to) section["to"].refuse("must be another boundary than from");
  return periodic;
}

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

Report read_report(const Patch& patch, const Section& section) {
  constexpr std::array kinds{"mean", "integral", "min", "max"};
  const auto is_given = [&](const char* key) { return section.has(key); };
  if (std::ranges::count_if(kinds, is_given) != 1)
    throw InputError("{} needs one of mean, integral, min and max.", section.place());
  if (patch.name == "t")
    throw InputError("{} has the name of the time in history.csv. Give it another.", section.place());
  const auto* const kind = std::ranges::find_if(kinds, is_given);
  const Entry given = section[*kind];
  Context context = given.context();
  context.names.insert({{"dx(u)", expression::Variable::flow_x},
                        {"dy(u)", expression::Variable::flow_y},
                        {"dz(u)", expression::Variable::flow_z}});
  const expression::Expression formula = Entry(given.node(), given.place(), context).formula();
  given.context().used_names = std::move(context.used_names);
  return {patch.name,
          patch.place,
          static_cast<Report::Kind>(kind - kinds.begin()),
          {given.place(), "", {formula}, 0},
          section.has("over") ? std::optional(group_name(section["over"])) : std::nullopt};
}

Line read_line(const Patch& patch, const Section& section) {
  const auto is_awkward = [](unsigned char letter) {
    return letter < ' ' || letter == '/' || letter == '\\';
  };
  if (patch.name.size() > 200 || std::ranges::any_of(patch.name, is_awkward))
    throw InputError("{} names a file, so it needs at most 200 bytes, and no slash or control character.",
                     section.place());
  return {patch.name, patch.place, section["from"].numbers(), section["to"].numbers(),
          static_cast<Index>(section["points"].integer(2, most_line_points))};
}

}  // namespace

void read_assembly(const Section& root, Case& result) {
  for_each_named(root, "contact", [&](Patch patch, const Section& section) {
    result.contacts.push_back(read_contact(std::move(patch), section));
  });
  for_each_named(root, "periodic", [&](Patch patch, const Section& section) {
    result.periodics.push_back(read_periodic(std::move(patch), section));
  });
  for_each_named(root, "enclosure", [&](const Patch& patch, const Section& section) {
    result.enclosures.push_back(read_enclosure(patch, section, result));
  });
  for_each_named(root, "point", [&](Patch patch, const Section& section) {
    patch.settings["power"] = read_formula(section["power"], "t");
    result.points.push_back({std::move(patch), section["at"].numbers()});
  });

  for (Patch& boundary : result.boundaries) {
    Settings& settings = boundary.settings;
    if (settings.empty() && !boundary.where &&
        std::ranges::count(result.contacts, boundary.name, &Contact::name) == 0) {
      const Settings tie{{"resistance", {boundary.place, "0", {0.0}, 0}}};
      result.contacts.push_back(
          {{boundary.name, fmt::format("{}: [boundary.{}]", boundary.place, boundary.name), tie, {}},
           {},
           {},
           true});
    }
    if (!settings.contains("emissivity") || settings.contains("radiation")) continue;
    if (!settings.contains("ambient"))
      throw InputError("{} needs an ambient to radiate to, or a place in an [enclosure.NAME].",
                       settings.at("emissivity").place);
    add_radiation(result.equation, settings, &settings.at("ambient"));
  }
}

void read_reports(const Section& root, Case& result) {
  for_each_named(root, "report", [&](const Patch& patch, const Section& section) {
    result.reports.push_back(read_report(patch, section));
  });
  for_each_named(root, "line", [&](const Patch& patch, const Section& section) {
    result.lines.push_back(read_line(patch, section));
  });
}

}  // namespace weft::casefile
