#include "casefile/coupled.hpp"

#include <cctype>

#include "base/log.hpp"
#include "casefile/coefficients.hpp"
#include "casefile/named.hpp"
#include "casefile/reports.hpp"
#include "casefile/scalar.hpp"
#include "casefile/shared.hpp"
#include "casefile/time.hpp"
#include "casefile/vector_fields.hpp"

namespace weft::casefile {
namespace {

/// Each has a copy of the mesh, and a name for every component in every formula.
constexpr std::size_t most_members = 100;

/// Gives formulas the names of one member.
class Namer {
 public:
  Namer(Context& context, Case& coupled, int member)
      : context_(context), coupled_(coupled), member_(member) {}

  void add_scalar(const std::string& name) {
    add_with_derivatives(name, 0);
    add("dissipation(" + name + ")", Symbol::Kind::dissipation, 0);
    for (int d = 0; d < 3; ++d) add(fmt::format("flux {} {}", name, "xyz"[d]), Symbol::Kind::flux, 0, d);
  }

  /// Those of a lone `[equation]` have names of their own.
  void add_vector(const std::string& name, bool is_elastic) {
    const std::string owner = name.empty() ? "" : name + ".";
    for (int d = 0; d < 3; ++d)
      add_with_derivatives(fmt::format("{}.{}",
                                       !name.empty() ? name
                                       : is_elastic  ? "displacement"
                                                     : "velocity",
                                       "xyz"[d]),
                           d);
    if (is_elastic) {
      add(owner + "von_mises", Symbol::Kind::value, Symbol::von_mises);
      for (int k = 0; const char* entry : {"xx", "yy", "zz", "xy", "xz", "yz"})
        add((name.empty() ? "stress." : owner) + entry, Symbol::Kind::value, Symbol::stress + k++);
      return;
    }
    add_with_derivatives(owner + "pressure", Symbol::pressure);
    for (int d = 0; d < 3; ++d) {
      add(fmt::format("velocity {} {}", name, "xyz"[d]), Symbol::Kind::velocity, 0, d);
      add(fmt::format("carrying {} {}", name, "xyz"[d]), Symbol::Kind::value, Symbol::carrying_velocity + d);
    }
  }

 private:
  // Until its member has a state, it is 0.
  void add(const std::string& name, Symbol::Kind kind, int component, std::optional<int> axis = {}) {
    const auto stand_in = std::make_shared<expression::Field>(expression::Field{
        .place = name,
        .evaluate = [](const auto& /*coordinates*/, int count,
                       double* values) { std::fill_n(values, count, 0.0); },
        .range = [](const auto& /*low*/, const auto& /*high*/) { return std::array{0.0, 0.0}; },
        .is_resolved = true,
        .is_live = true});
    coupled_.symbols.push_back({member_, kind, component, axis, stand_in});
    context_.names.emplace(name, expression::Expression(stand_in));
  }

  void add_with_derivatives(const std::string& name, int component) {
    add(name, Symbol::Kind::value, component);
    for (int d = 0; d < 3; ++d)
      add(fmt::format("d{}({})", "xyz"[d], name), Symbol::Kind::value, component, d);
  }

  Context& context_;
  Case& coupled_;
  int member_;
};

void check_name(const std::string& name, const Entry& entry, const Context& context,
                const std::vector<Case>& earlier) {
  const auto refuse = [&](std::string_view clash) {
    throw InputError("{} {}. Give the field another name.", entry.place(), clash);
  };
  if (!expression::is_name(name)) refuse("needs a name of letters, digits and _ that is no function's");
  if (expression::built_in_names().contains(name))
    refuse("has a name that formulas already use, as x, y, z, t, u and pi are");
  if (context.names.contains(name)) refuse("has the name of a parameter");
  for (const char* taken : {"dx", "dy", "dz", "dissipation", "mesh", "region"}) {
    if (name == taken) refuse("has a name that Weft uses itself");
  }
  for (const Case& other : earlier) {
    for (const char* part : {"_flux", "_stress", "_von_mises", "_pressure"}) {
      if (name == other.name + part || other.name == name + part)
        refuse(fmt::format("and [field.{}] would write results of one name", other.name));
    }
  }
}

/// PETSc takes no notice of case.
std::string petsc_prefix_of(const std::string& name, const std::vector<Case>& earlier) {
  std::string prefix = name;
  for (char& letter : prefix) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  while (std::ranges::count(earlier, prefix + "_", &Case::petsc_prefix) > 0) prefix += "_";
  return prefix + "_";
}

/// The case's own `[discretization]` is the default of each field's.
void inherit_discretization(const Section& root, const Section& field, bool is_scalar) {
  toml::table& own = *field.entry().node().as_table();
  own.insert("discretization", toml::table{});
  toml::table* table = own["discretization"].as_table();
  if (table == nullptr || !root.has("discretization")) return;
  const Section shared = root.section("discretization");
  for (const char* key : {"method", "order", "bounded"}) {
    if (shared.has(key) && (is_scalar || key != std::string_view("bounded")))
      table->insert(key, shared[key].node());
  }
}

void read_field_keys(const Section& field, Case& member) {
  if (field.has("regions")) {
    std::ranges::transform(field["regions"].list(), std::back_inserter(member.lives_in), group_name);
    if (member.lives_in.empty()) field["regions"].refuse("must name a region");
  }
  if (field.has("steady")) member.steady = field["steady"].flag();
  if (member.physics != Physics::scalar || member.steady.value_or(false)) member.time.reset();
  if (member.physics != Physics::scalar || !field.has("initial")) return;
  if (member.time) {
    read_initial(field["initial"], *member.time);
  } else {
    member.nonlinear.guess = read_coefficient(field["initial"], "xyzt");
  }
}

void read_member(const Section& root, const Entry& entry, Case& member) {
  const bool is_scalar = member.physics == Physics::scalar;
  const Section field(entry, "field.NAME", is_scalar ? "equation" : "equation/" + type_name(member.physics));
  inherit_discretization(root, field, is_scalar);
  read_field_keys(field, member);
  is_scalar ? read_scalar_field(field, field, member) : read_vector_field(field, field, member);
  if (member.discretisation.discontinuous)
    throw InputError("{} has method = \"dg\", and only continuous elements can be coupled. Remove that.",
                     entry.place());
}

/// A boundary that one field defines by `where` or `faces` has that meaning for all.
void share_boundaries(Case& coupled) {
  for (const Case& member : coupled.members) {
    for (const Patch& patch : member.boundaries) {
      if (!patch.is_own()) continue;
      const auto other = std::ranges::find(coupled.boundaries, patch.name, &Patch::name);
      const auto meaning = [](const Patch& one) {
        return std::pair(one.where ? one.where->text : "", one.faces);
      };
      if (other == coupled.boundaries.end()) {
        coupled.boundaries.push_back({patch.name, patch.place, {}, patch.where, patch.faces});
      } else if (meaning(*other) != meaning(patch)) {
        throw InputError(
            "{} defines \"{}\" in another way than {}. Give it another name, or leave the definition out.",
            patch.place, patch.name, other->place);
      }
    }
  }
  for (Case& member : coupled.members) {
    for (Patch& patch : member.boundaries) {
      const auto shared = std::ranges::find(coupled.boundaries, patch.name, &Patch::name);
      if (shared == coupled.boundaries.end() || patch.is_own()) continue;
      std::tie(patch.where, patch.faces) = std::pair(shared->where, shared->faces);
      std::erase_if(member.contacts, [&](const Contact& contact) {
        return contact.only_measures && contact.name == patch.name;
      });
    }
  }
}

void read_members(const Section& root, Context& context, const Case& common, Case& coupled) {
  root.exclude("field", "equation");
  refuse_sections(root, {"region", "boundary", "contact", "periodic", "enclosure", "point"},
                  "a case with fields, each of which has its own, as in [field.NAME.boundary.left]");
  const std::vector<std::pair<std::string, Entry>> entries = named_entries(root["field"], "field");
  if (entries.empty() || entries.size() > most_members)
    root["field"].refuse(fmt::format("must have from 1 to {} fields", most_members));
  for (const auto& [name, entry] : entries) {
    check_name(name, entry, context, coupled.members);
    Case member = common;
    member.name = name;
    member.place = entry.place();
    member.physics = physics_of(entry);
    member.petsc_prefix = petsc_prefix_of(name, coupled.members);
    if (member.physics == Physics::euler || member.physics == Physics::solidification)
      throw InputError("{} has a type that cannot be coupled. Make it the case's [equation].", entry.place());
    Namer namer(context, coupled, count_of(coupled.members));
    member.physics == Physics::scalar ? namer.add_scalar(name)
                                      : namer.add_vector(name, member.physics == Physics::elasticity);
    coupled.members.push_back(std::move(member));
  }
  for (auto entry = entries.begin(); Case & member : coupled.members) {
    // In its own formulas, a scalar's name is u.
    const expression::Names names = context.names;
    if (member.physics == Physics::scalar) context.names[member.name] = expression::Variable::u;
    read_member(root, (entry++)->second, member);
    context.names = names;
    member.fields = context.fields;
    coupled.fields.insert(coupled.fields.end(), context.fields.begin(), context.fields.end());
    context.fields = common.fields;
  }
  context.fields = coupled.fields;
}

void check_time(const Section& root, const Case& coupled) {
  for (const Case& member : coupled.members) {
    if (!coupled.time) notice_time_in_steady_case(member);
    if (member.steady != false || member.time) continue;
    throw InputError("{} has steady = false, but {}.", member.place,
                     member.physics == Physics::scalar
                         ? "the case has no [time]. Add that"
                         : "Weft has no transient flow or elastic waves. Remove it");
  }
  if (!coupled.time ||
      std::ranges::any_of(coupled.members, [](const Case& member) { return member.time.has_value(); }))
    return;
  throw InputError(
      "{} needs a field with a time derivative. Flow and elasticity are steady: only a poisson or "
      "convection-diffusion [field.NAME] beside them can be transient.",
      root["time"].place());
}

}  // namespace

void read_coupled_case(const Section& root, Context& context, Case& result) {
  constexpr std::string_view model = "a case with several fields or a vector field";
  refuse_sections(root, {"adapt"}, model);
  refuse_sections(root.section("output"), {"exact", "estimate", "sensitivities"}, model);
  if (root.section("output")["matrix"].flag()) refuse_sections(root.section("output"), {"matrix"}, model);
  refuse_sections(root.section("solver"), {"guess"},
                  "such a case, where a field's own \"initial\" is its guess");
  if (root.has("time")) result.time = read_time(root.section("time"));
  read_solver(root.section("solver"), result);
  result.output = read_output(root.section("output"), result.time);

  Case common = result;
  common.fields = context.fields;
  common.output.probes.clear();
  if (root.has("field")) {
    read_members(root, context, common, result);
  } else {
    common.physics = physics_of(root["equation"]);
    common.place = root["equation"].place();
    common.time.reset();
    Namer(context, result, 0).add_vector("", common.physics == Physics::elasticity);
    read_vector_field(root.section("equation", type_name(common.physics)), root, common);
    common.fields = context.fields;
    result.members.push_back(std::move(common));
  }
  check_time(root, result);

  read_reports(root, result);
  for (const Report& report : result.reports) {
    using enum expression::Variable;
    if (std::ranges::any_of(std::array{u, flow_x, flow_y, flow_z},
                            [&](auto variable) { return report.formula.scalar().uses(variable); }))
      throw InputError("{} uses u, which is no field of this case. Name one, or a component such as {}.",
                       report.formula.place, result.symbols[0].stand_in->place);
  }
  share_boundaries(result);
}

}  // namespace weft::casefile
