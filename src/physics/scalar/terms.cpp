#include "physics/scalar/terms.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "assembly/inlet_assembler.hpp"
#include "base/error.hpp"
#include "kernels/basis.hpp"

namespace weft::physics {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

expression::Expression scalar_of(const casefile::Settings& settings, std::string_view key) {
  const auto found = settings.find(key);
  return found == settings.end() ? expression::Expression() : found->second.scalar();
}

expression::Expression positive_part(const expression::Expression& slope) {
  return expression::select(expression::less(0.0, slope),
                            expression::select(expression::less(slope, infinity), slope, 0.0), 0.0);
}

/// How fast a source falls as u rises. Where it rises instead, that of its falling terms: without them a body
/// with no other condition would have a singular matrix.
expression::Expression falling_slope(const expression::Expression& source) {
  expression::Expression of_terms;
  for (std::vector<std::pair<double, expression::Expression>> open{{-1, source}}; !open.empty();) {
    const auto [sign, term] = open.back();
    open.pop_back();
    const expression::Expression::Node& node = term.node();
    if (node.operation == expression::Operation::add || node.operation == expression::Operation::subtract) {
      open.insert(open.end(),
                  {{sign, node.arguments[0]},
                   {node.operation == expression::Operation::add ? sign : -sign, node.arguments[1]}});
    } else {
      of_terms = of_terms + positive_part(sign * term.derivative(expression::Variable::u));
    }
  }
  const expression::Expression whole = positive_part(-source.derivative(expression::Variable::u));
  return select(less(0.0, whole), whole, of_terms);
}

/// Moves `slope` u from the source into the matrix, which leaves the equation as it was once u has converged.
void linearise(assembly::Integrand& integrand, const expression::Expression& slope) {
  integrand.coefficients[REACTION] = integrand.coefficients[REACTION] + slope;
  integrand.coefficients[SOURCE] = integrand.coefficients[SOURCE] + slope * expression::Variable::u;
}

void check_sizes(const casefile::Settings& settings, int dimension) {
  for (const auto& [key, setting] : settings) {
    // A third component is harmless in a plane, unless it is a velocity out of it.
    const bool leaves_plane = key == "velocity" && setting.rows > dimension && !setting.values[2].is(0) &&
                              !setting.values[2].uses(expression::Variable::flow_z) &&
                              !setting.values[2].uses_field();
    if (setting.rows > 0 && (setting.rows < dimension || leaves_plane)) {
      throw InputError("{} has {} components, but the mesh is {}D.", setting.place, setting.rows, dimension);
    }
  }
}

/// The strong residual of quadratic elements has div K.
void differentiate_diffusivity(assembly::Integrand& integrand, const casefile::Setting& diffusivity,
                               int dimension) {
  auto& c = integrand.coefficients;
  for (int d = 0; d < dimension; ++d) {
    for (int e = 0; e < dimension; ++e) {
      const expression::Expression entry = diffusivity_entry(diffusivity, d, e);
      c[DIV_K + d] = c[DIV_K + d] + finite_part(entry.derivative(static_cast<expression::Variable>(e)));
      c[DK_DU + symmetric_place(d, e)] = finite_part(entry.derivative(expression::Variable::u));
    }
  }
}

/// The sum of the chosen parts' capacities. That of the case stays as it was written, unless it has been
/// split.
template <class Chosen>
expression::Expression capacity_of(const casefile::Settings& settings, std::span<const HeatPart> parts,
                                   Chosen&& chosen) {
  const bool is_whole = std::ranges::all_of(parts, chosen) && !settings.contains("latent_heat");
  expression::Expression sum;
  for (const HeatPart& part : parts) sum = sum + (chosen(part) ? part.factor * part.capacity : 0.0);
  return guarded(is_whole ? scalar_of(settings, "capacity") : sum, settings, "capacity", 1);
}

void set_flow(assembly::Integrand& integrand, const casefile::Settings& settings,
              const expression::Expression& capacity, int dimension) {
  if (const auto velocity = settings.find("velocity"); velocity != settings.end()) {
    for (int d = 0; d < dimension; ++d)
      integrand.coefficients[B_X + d] = capacity * velocity->second.values[d];
  }
}

assembly::Integrand cell_integrand(const casefile::Equation& equation, const casefile::Settings& settings,
                                   std::span<const HeatPart> parts, int dimension, bool transient) {
  assembly::Integrand integrand;
  auto& c = integrand.coefficients;
  const casefile::Setting& diffusivity = settings.at("diffusivity");
  for (int d = 0; d < dimension; ++d) {
    for (int e = d; e < dimension; ++e)
      c[K_XX + symmetric_place(d, e)] = diffusivity_entry(diffusivity, d, e);
  }
  c[K_XX] = guarded(c[K_XX], settings, "diffusivity", dimension);
  c[REACTION] = scalar_of(settings, "reaction");
  c[SOURCE] = scalar_of(settings, "source");
  linearise(integrand, falling_slope(c[SOURCE]));
  integrand.form = equation.convection                          ? TRANSPORT
                   : diffusivity.rows == 0 && c[REACTION].is(0) ? LAPLACE
                                                                : DIFFUSION;
  if (!equation.convection) return integrand;

  const expression::Expression capacity =
      capacity_of(settings, parts, [](const HeatPart& part) { return !part.sharp; });
  set_flow(integrand, settings, capacity, dimension);
  integrand.options = (equation.supg ? SUPG : 0) | (equation.capturing ? CAPTURING : 0);
  if (integrand.options != 0) differentiate_diffusivity(integrand, diffusivity, dimension);
  if (equation.capturing)
    c[IMBALANCE] =
        (transient ? capacity * expression::Variable::rate : expression::Expression()) - supply(settings);
  return integrand;
}

assembly::Integrand facet_integrand(const casefile::Settings& settings, int dimension) {
  if (settings.contains("inlet")) return {SURFACE, INLET, {scalar_of(settings, "inlet")}};
  const expression::Expression flux = scalar_of(settings, "flux") + scalar_of(settings, "radiation");
  const expression::Expression transfer = scalar_of(settings, "transfer");
  const expression::Expression ambient = scalar_of(settings, "ambient");
  assembly::Integrand integrand{SURFACE, 0, {}};
  integrand.coefficients[REACTION] =
      guarded(guarded(transfer, settings, "transfer", dimension), settings, "emissivity", dimension);
  integrand.coefficients[SOURCE] = flux + transfer * ambient;
  linearise(integrand,
            falling_slope(flux) + positive_part(transfer.derivative(expression::Variable::u) *
                                                (expression::Expression(expression::Variable::u) - ambient)));
  return integrand;
}

/// The cells that have one integrand.
struct Material {
  const casefile::Settings* settings;
  int integrand;
};

/// Adds how the materials with one enthalpy store and carry it.
class EnthalpyTerms {
 public:
  EnthalpyTerms(const casefile::Case& input, int dimension, std::span<const Material> materials,
                std::span<const HeatPart> parts, Terms& terms)
      : input_(input), dimension_(dimension), materials_(materials), parts_(parts), terms_(terms) {}

  void add_storage() {
    const expression::Expression operand = expression::Variable::rate;
    const auto by_quadrature = [&](const HeatPart& part) { return !is_lumped(part); };
    for (const Material& material : materials_) {
      const assembly::Integrand& steady = terms_.steady.integrands[material.integrand];
      assembly::Integrand& mass = terms_.mass.integrands[material.integrand] = {DIFFUSION, 0, {}};
      if (steady.form == TRANSPORT)
        mass = {TRANSPORT, (steady.options & SUPG) | MASS_ONLY, steady.coefficients};
      std::ranges::fill(std::span(mass.coefficients).subspan(IMBALANCE), 0.0);
      expression::Expression heat;
      for (const HeatPart& part : parts_) heat = heat + (by_quadrature(part) ? part.factor * part.heat : 0.0);
      const expression::Expression capacity = std::ranges::any_of(parts_, by_quadrature)
                                                  ? capacity_of(*material.settings, parts_, by_quadrature)
                                                  : 0.0;
      mass.coefficients[SOURCE] = heat.substituted(expression::Variable::u, operand);
      mass.coefficients[REACTION] = capacity.substituted(expression::Variable::u, operand);
    }
    for (const HeatPart& part : parts_) {
      const Form form = input_.equation.convection ? TRANSPORT : DIFFUSION;
      terms_.contents.push_back({on_materials([&](const Material&) {
                                   return assembly::Integrand{form, 0, {part.factor, part.factor}};
                                 }),
                                 part});
      if (is_lumped(part)) terms_.lumped.push_back(terms_.contents.back());
    }
  }

  // SUPG's weights stay with the pointwise term, so only its Galerkin part is taken out again. A sharp part
  // is upwinded in full, since nothing diffuses it.
  void add_convection(double level) {
    expression::Expression pointwise;
    for (const HeatPart& part : parts_) {
      if (part.is_linear() || !part.is_separate()) continue;
      carry(part);
      if (!part.sharp) pointwise = pointwise + part.factor * part.capacity;
    }
    if (!pointwise.is(0)) carry({pointwise, level - expression::Expression(expression::Variable::u), -1.0});
  }

 private:
  // With convection, lumping a smooth part would make SUPG inconsistent.
  bool is_lumped(const HeatPart& part) const {
    return part.sharp || (!input_.discretisation.follows_curves() && !input_.equation.convection &&
                          !std::ranges::all_of(parts_, &HeatPart::is_linear));
  }

  template <class IntegrandOf>
  assembly::WeakForm on_materials(IntegrandOf&& integrand_of) const {
    std::map<int, int> places;
    assembly::WeakForm form;
    for (const Material& material : materials_) {
      places[material.integrand] = count_of(form.integrands);
      form.integrands.push_back(integrand_of(material));
    }
    for (const int integrand : terms_.steady.of_label)
      form.of_label.push_back(places.contains(integrand) ? places[integrand] : -1);
    return form;
  }

  void carry(const HeatPart& part) {
    assembly::WeakForm form = on_materials([&](const Material& material) {
      assembly::Integrand integrand{TRANSPORT, part.sharp ? SUPG : 0, {}};
      set_flow(integrand, *material.settings, part.factor, dimension_);
      return integrand;
    });
    const auto moves = [](const assembly::Integrand& one) {
      return !std::ranges::all_of(one.coefficients,
                                  [](const expression::Expression& value) { return value.is(0); });
    };
    if (std::ranges::none_of(form.integrands, moves)) return;
    for (Index label = 0; label < count_of(form.of_label); ++label) {
      if (!assembly::is_inlet(terms_.steady, label)) continue;
      const expression::Expression& value =
          terms_.steady.integrands[terms_.steady.of_label[label]].coefficients[SOURCE];
      form.of_label[label] = count_of(form.integrands);
      form.integrands.push_back({SURFACE, INLET, {part.heat.substituted(expression::Variable::u, value)}});
    }
    terms_.carried.push_back({std::move(form), part});
  }

  const casefile::Case& input_;
  int dimension_;
  std::span<const Material> materials_;
  std::span<const HeatPart> parts_;
  Terms& terms_;
};

/// Below the level it goes on in a straight line to 0, as capacity times u does, since the capacity may not
/// hold there.
expression::Expression enthalpy_of(std::span<const HeatPart> parts, double level) {
  const auto at_level = [&](const expression::Expression& formula) {
    return formula.substituted(expression::Variable::u, level);
  };
  expression::Expression sum;
  for (const HeatPart& part : parts)
    sum = sum + part.factor *
                    (part.heat - at_level(part.heat) + (part.sharp ? 0.0 : level * at_level(part.capacity)));
  return sum;
}

std::string signature_of(const casefile::Settings& settings, bool only_enthalpy) {
  std::string signature;
  for (const auto& [key, setting] : settings) {
    if (only_enthalpy ? key == "capacity" || key == "latent_heat" : key != "initial")
      signature += key + "=" + setting.text + "\n";
  }
  return signature;
}

}  // namespace

Terms make_terms(const casefile::Case& input, const mesh::Mesh& mesh,
                 const std::vector<LabelSettings>& labels, double level) {
  Terms terms{{{}, std::vector(labels.size(), -1)}, {{}, std::vector(labels.size(), -1)}};
  const Enthalpies enthalpies(input, mesh, labels, level);
  std::map<std::string, int> integrands;  // A mesh may have thousands of labels, and a case few materials.
  std::map<std::string, std::pair<std::vector<HeatPart>, std::vector<Material>>> by_enthalpy;
  for (Index label = 0; label < count_of(labels); ++label) {
    const casefile::Settings& settings = labels[label].settings;
    if (settings.empty() || settings.contains("value")) continue;
    if (settings.contains("inlet") && !mesh.labels[label].outer)
      throw InputError("{} is on faces inside the mesh, and the flow can enter only through outer ones.",
                       settings.at("inlet").place);
    const auto [entry, is_new] =
        integrands.try_emplace(signature_of(settings, false), count_of(terms.steady.integrands));
    terms.steady.of_label[label] = entry->second;
    if (input.time && mesh.is_cell_label(label)) terms.mass.of_label[label] = entry->second;
    if (!is_new) continue;
    check_sizes(settings, mesh.dimension);
    if (!mesh.is_cell_label(label)) {
      terms.steady.integrands.push_back(facet_integrand(settings, mesh.dimension));
      continue;
    }
    auto& [parts, materials] = by_enthalpy[signature_of(settings, true)];
    if (materials.empty() && (input.time || input.equation.convection)) parts = enthalpies.of(settings);
    materials.push_back({&settings, entry->second});
    terms.steady.integrands.push_back(
        cell_integrand(input.equation, settings, parts, mesh.dimension, input.time.has_value()));
  }

  if (input.time) terms.mass.integrands.resize(terms.steady.integrands.size(), {SURFACE, 0, {}});
  for (const auto& [signature, group] : by_enthalpy) {
    EnthalpyTerms adder(input, mesh.dimension, group.second, group.first, terms);
    if (input.time) adder.add_storage();
    if (!input.equation.convection) continue;
    adder.add_convection(level);
    for (const Material& material : group.second)
      terms.enthalpies[material.integrand] = enthalpy_of(group.first, level);
  }
  // Where M does not depend on u, H is M u.
  if (std::ranges::none_of(terms.mass.integrands, [](const assembly::Integrand& one) {
        return one.coefficients[REACTION].uses(expression::Variable::rate);
      })) {
    for (assembly::Integrand& integrand : terms.mass.integrands) integrand.coefficients[SOURCE] = 0.0;
  }
  return terms;
}

bool Terms::has_sharp_part() const {
  return std::ranges::any_of(lumped, [](const NodalTerm& term) { return term.part.sharp; });
}

bool Terms::stores_nonlinearly() const { return !lumped.empty() || uses(mass, expression::Variable::rate); }

bool uses(const assembly::WeakForm& form, expression::Variable variable) {
  return std::ranges::any_of(form.integrands, [&](const assembly::Integrand& integrand) {
    return std::ranges::any_of(std::span(integrand.coefficients).first<IMBALANCE>(),
                               [&](const expression::Expression& one) { return one.uses(variable); });
  });
}

bool varies(const assembly::WeakForm& form) {
  const auto changes = [](const assembly::Integrand& one) {
    return std::ranges::any_of(one.coefficients, &expression::Expression::changes);
  };
  return std::ranges::any_of(form.integrands, changes) || uses(form, expression::Variable::u) ||
         uses(form, expression::Variable::rate);
}

expression::Expression diffusivity_entry(const casefile::Setting& diffusivity, int row, int column) {
  if (count_of(diffusivity.values) > diffusivity.rows && diffusivity.rows > 0)
    return diffusivity.values[row * diffusivity.rows + column];
  return row == column ? diffusivity.values[diffusivity.rows == 0 ? 0 : row] : expression::Expression();
}

expression::Expression supply(const casefile::Settings& settings) {
  const expression::Expression u = expression::Variable::u;
  return scalar_of(settings, "source") - scalar_of(settings, "reaction") * u + scalar_of(settings, "flux") +
         scalar_of(settings, "radiation") +
         scalar_of(settings, "transfer") * (scalar_of(settings, "ambient") - u);
}

std::vector<Requirement> requirements(std::string_view key, const casefile::Setting& setting, int dimension) {
  if (key == "emissivity")
    return {{expression::less_equal(0.0, setting.scalar()), "is negative"},
            {expression::less_equal(setting.scalar(), 1.0), "is more than 1"}};
  if (key == "young" || key == "viscosity")
    return {{expression::less(0.0, setting.scalar()), "is not positive"}};
  if (key == "poisson_ratio")
    return {{expression::less(-1.0, setting.scalar()), "is not above -1"},
            {expression::less(setting.scalar(), 0.5), "is not below 0.5"}};
  if (key != "diffusivity" && key != "capacity" && key != "transfer" && key != "density") return {};
  const auto k = [&](int row, int column) { return diffusivity_entry(setting, row, column); };
  std::vector<Requirement> all;
  expression::Expression trace;
  for (int d = 0; d < (setting.rows == 0 ? 1 : dimension); ++d) {
    all.push_back({expression::less_equal(0.0, k(d, d)), "is negative"});
    trace = trace + k(d, d);
  }
  if (count_of(setting.values) <= std::max(setting.rows, 1)) return all;

  constexpr double rounding = 1e-12;
  for (int d = 0; d < dimension; ++d) {
    for (int e = d + 1; e < dimension; ++e) {
      all.push_back(
          {expression::less_equal({expression::Operation::abs, {k(d, e) - k(e, d)}}, rounding * trace),
           "is not symmetric"});
      all.push_back({expression::less_equal(k(d, e) * k(d, e), (1 + rounding) * k(d, d) * k(e, e)),
                     "is not positive definite"});
    }
  }
  if (dimension == 2) return all;
  const expression::Expression gain = k(0, 0) * k(1, 1) * k(2, 2);
  const expression::Expression loss = k(0, 0) * k(1, 2) * k(1, 2) + k(1, 1) * k(0, 2) * k(0, 2) +
                                      k(2, 2) * k(0, 1) * k(0, 1) - 2.0 * k(0, 1) * k(1, 2) * k(0, 2);
  all.push_back({expression::less_equal(loss, (1 + rounding) * gain), "is not positive definite"});
  return all;
}

expression::Expression finite_part(const expression::Expression& value) {
  return expression::select(expression::less({expression::Operation::abs, {value}}, infinity), value, 0.0);
}

expression::Expression guarded(expression::Expression value, const casefile::Settings& settings,
                               std::string_view key, int dimension) {
  const auto found = settings.find(key);
  if (found == settings.end()) return value;
  for (const Requirement& requirement : requirements(key, found->second, dimension)) {
    value = expression::select(requirement.holds, value, std::numeric_limits<double>::quiet_NaN());
  }
  return value;
}

}  // namespace weft::physics
