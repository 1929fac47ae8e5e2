#include "casefile/vector_fields.hpp"

#include "casefile/coefficients.hpp"
#include "casefile/document.hpp"
#include "casefile/joints.hpp"
#include "casefile/named.hpp"
#include "casefile/shared.hpp"
#include "io/read_mesh.hpp"

namespace weft::casefile {
namespace {

Settings read_properties(const Section& section) {
  Settings settings;
  for (const char* key : {"young", "poisson_ratio", "thermal_strain", "density", "viscosity"}) {
    if (section.has(key)) settings[key] = read_coefficient(section[key], "xyzt");
  }
  if (section.has("body_force")) settings["body_force"] = read_vector(section["body_force"]);
  return settings;
}

/// Its settings are "x", "y" and "z" for the components that are held.
Settings read_support(const Section& section) {
  Settings settings;
  if (section.has("traction")) settings["traction"] = read_vector(section["traction"]);
  if (section.has("pressure")) settings["pressure"] = read_coefficient(section["pressure"], "xyzt");
  if (!section.has("displacement")) return settings;
  const Entry held = section["displacement"];
  constexpr std::array axes{"x", "y", "z"};
  if (held.node().is_array()) {
    read_vector(held);
    for (std::size_t d = 0; const Entry& component : held.list())
      settings[axes.at(d++)] = read_coefficient(component, "xyzt");
    return settings;
  }
  if (!held.node().is_table() || held.node().as_table()->empty())
    held.refuse("must name the components that are held, as in { x = 0, z = 0 }");
  const Section components(held, "a displacement");
  for (const char* axis : axes) {
    if (components.has(axis)) settings[axis] = read_coefficient(components[axis], "xyzt");
  }
  return settings;
}

Settings read_opening(const Section& section) {
  section["type"].choice({"wall", "inlet", "outlet", "symmetry"});
  const std::string type = section["type"].text();
  Settings settings{{"type", {section["type"].place(), type, {0.0}, 0}}};
  section.exclude("velocity", "flow_rate");
  section.exclude("velocity", "pressure");
  section.exclude("flow_rate", "pressure");
  const auto takes = [&](const char* key, bool may) {
    if (section.has(key) && !may)
      throw InputError("{} has no place in a boundary of type \"{}\". Remove it.", section[key].place(),
                       type);
    return section.has(key);
  };
  if (takes("velocity", type == "inlet" || type == "wall"))
    settings["velocity"] = read_vector(section["velocity"]);
  if (takes("flow_rate", type == "inlet")) settings["flow_rate"] = read_formula(section["flow_rate"], "t");
  if (takes("pressure", type == "outlet" || type == "inlet"))
    settings["pressure"] = read_coefficient(section["pressure"], "xyzt");
  if (type == "inlet" && settings.size() == 1)
    throw InputError("{} needs a velocity, a flow_rate or a pressure.", section.place());
  return settings;
}

template <class Read>
void for_each_of_type(const Section& owner, const std::string& kind, const std::string& type, Read&& read) {
  if (!owner.has(kind)) return;
  for (const auto& [name, entry] : named_entries(owner[kind], kind))
    read(Patch{name, entry.place(), {}, {}}, Section(entry, kind + ".NAME/" + type));
}

Setting read_jump(const Section& section, bool is_vector) {
  if (!section.has("jump")) return {section.place(), "0", {0.0}, 0};
  if (!is_vector) return read_formula(section["jump"], "t");
  for (const Entry& component : section["jump"].list()) read_formula(component, "t");
  return read_vector(section["jump"]);
}

}  // namespace

void read_vector_field(const Section& equation, const Section& owner, Case& result) {
  const bool is_elastic = result.physics == Physics::elasticity;
  const std::string type = type_name(result.physics);
  const std::string model = "a field of type " + type;
  refuse_sections(owner, {"enclosure", "point", "initial"}, model);
  if (!is_elastic) refuse_sections(owner, {"contact"}, model);

  result.equation.settings = read_properties(equation);
  if (equation.has("plane"))
    result.equation.plane_stress = equation["plane"].choice({"strain", "stress"}) == 1;
  for_each_of_type(owner, "region", type, [&](const Patch& patch, const Section& section) {
    result.regions.push_back({patch.name, place_of(section.entry().node()), read_properties(section), {}});
  });
  result.boundaries =
      read_boundaries(owner, "boundary.NAME/" + type, is_elastic ? read_support : read_opening);
  for (const Patch& boundary : result.boundaries) {
    if (boundary.settings.empty() && !boundary.is_own())
      throw InputError(
          "{}: [boundary.{}] has no condition. Give it a displacement, a traction or a pressure.",
          boundary.place, boundary.name);
  }
  for_each_of_type(owner, "contact", type, [&](Patch patch, const Section& section) {
    if (section.has("resistance") && section["resistance"].number() != 0)
      section["resistance"].refuse("must be 0, since parts can only be tied");
    patch.settings["resistance"] = {patch.place, "0", {0.0}, 0};
    result.contacts.push_back(contact_of(std::move(patch), section));
  });
  for_each_of_type(owner, "periodic", type, [&](Patch patch, const Section& section) {
    patch.settings["jump"] = read_jump(section, is_elastic);
    result.periodics.push_back(periodic_of(std::move(patch), section));
  });

  const Section discretization = owner.section("discretization");
  if (discretization["method"].choice({"continuous", "dg"}) != 0)
    discretization["method"].refuse("must be \"continuous\" for " + model);
  if (discretization["bounded"].flag()) refuse_sections(discretization, {"bounded"}, model);
  result.discretisation.order = discretization.has("order")
                                    ? static_cast<int>(discretization["order"].integer(1, 2))
                                : io::is_cad_file(result.mesh.file) ? 2
                                                                    : 1;
}

}  // namespace weft::casefile
