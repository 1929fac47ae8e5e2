#include "casefile/joints.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "casefile/named.hpp"

namespace weft::casefile {
namespace {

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

  return contact_of(std::move(patch), section);
}

}  // namespace

Contact contact_of(Patch patch, const Section& section) {
  Contact contact{std::move(patch), {}, read_gap(section)};
  if (!section.has("between")) return contact;
  std::ranges::transform(section["between"].list(), std::back_inserter(contact.between), group_name);
  if (contact.between.size() != 2 || contact.between[0] == contact.between[1])
    section["between"].refuse("must name two regions or two boundaries");
  return contact;
}

Periodic periodic_of(Patch patch, const Section& section) {
  Periodic periodic{std::move(patch), group_name(section["from"]), group_name(section["to"]),
                    read_gap(section)};
  if (periodic.from == periodic.to) section["to"].refuse("must be another boundary than from");
  return periodic;
}

void read_joints(const Section& root, Case& result) {
  for_each_named(root, "contact", [&](Patch patch, const Section& section) {
    result.contacts.push_back(read_contact(std::move(patch), section));
  });
  for_each_named(root, "periodic", [&](Patch patch, const Section& section) {
    patch.settings["jump"] = read_formula(section["jump"], "t");
    result.periodics.push_back(periodic_of(std::move(patch), section));
  });
  for (const Patch& boundary : result.boundaries) {
    if (const auto contact = std::ranges::find(result.contacts, boundary.name, &Contact::name);
        contact != result.contacts.end())
      contact->faces = boundary.faces;
    if (!boundary.settings.empty() || boundary.is_own() ||
        std::ranges::count(result.contacts, boundary.name, &Contact::name) > 0)
      continue;
    const Settings tie{{"resistance", {boundary.place, "0", {0.0}, 0}}};
    result.contacts.push_back(
        {{boundary.name, fmt::format("{}: [boundary.{}]", boundary.place, boundary.name), tie, {}},
         {},
         {},
         true});
  }
}

}  // namespace weft::casefile
