#include "casefile/scalar.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/warnings.hpp"
#include "casefile/adapt.hpp"
#include "casefile/coefficients.hpp"
#include "casefile/joints.hpp"
#include "casefile/named.hpp"
#include "casefile/radiation.hpp"
#include "casefile/reports.hpp"
#include "casefile/shared.hpp"
#include "casefile/time.hpp"
#include "io/read_mesh.hpp"

namespace weft::casefile {
namespace {

Equation read_equation(const Section& section) {
  Equation equation;
  equation.convection = section["type"].choice({"poisson", "convection-diffusion"}) == 1;
  equation.supg = section["stabilization"].choice({"supg", "none"}) == 0;
  equation.capturing = section["discontinuity_capturing"].flag();
  if (equation.capturing && !equation.convection) {
    throw InputError("{} needs type = \"convection-diffusion\".", section["discontinuity_capturing"].place());
  }
  if (section.has("unit")) equation.unit = section["unit"].text();
  equation.settings = read_material(section, equation);
  for (const auto& [key, setting] : equation.settings) {
    if (place_of(section[key].node()).empty()) equation.defaulted.push_back(key);
  }
  return equation;
}

void read_patches(const Section& root, Case& result) {
  if (root.has("region")) {
    for (const auto& [name, entry] : named_entries(root["region"], "region")) {
      const Section section(entry, "region.NAME");
      Settings settings = read_material(section, result.equation);
      if (section.has("initial")) settings["initial"] = read_coefficient(section["initial"], "xyzt");
      result.regions.push_back({name, place_of(entry.node()), std::move(settings), {}});
    }
  }
  result.boundaries = read_boundaries(root, "boundary.NAME", read_condition);
  for (const Patch& boundary : result.boundaries) {
    if (const auto inlet = boundary.settings.find("inlet");
        inlet != boundary.settings.end() && !result.equation.convection)
      throw InputError("{} needs type = \"convection-diffusion\". Without a flow, use value.",
                       inlet->second.place);
  }
}

solve::MultigridSettings read_multigrid(const Section& section) {
  solve::MultigridSettings settings;
  if (section.has("sweeps")) settings.sweeps = static_cast<int>(section["sweeps"].integer(1, 100));
  if (section.has("smoother")) settings.red_black = section["smoother"].choice({"red-black", "jacobi"}) == 0;
  if (section.has("cycle")) settings.full = section["cycle"].choice({"v", "full"}) == 1;
  settings.damping = section.has("damping") ? section["damping"].positive() : settings.red_black ? 1 : 0.8;
  if (settings.damping >= (settings.red_black ? 2 : 1))
    section["damping"].refuse(settings.red_black ? "must be less than 2" : "must be less than 1 for Jacobi");
  return settings;
}

void read_discretization(const Section& section, Case& result) {
  if (section["method"].choice({"continuous", "dg"}) == 0) {
    if (io::is_cad_file(result.mesh.file) && !section["bounded"].flag()) result.discretisation.order = 2;
    if (section.has("order")) result.discretisation.order = static_cast<int>(section["order"].integer(1, 7));
    if (result.discretisation.order > 2) section["order"].refuse("must be 1 or 2 unless method = \"dg\"");
    return;
  }
  result.discretisation = {true, static_cast<int>(section["order"].integer(1, 7))};
  if (result.equation.capturing || result.solver.method == solve::SolverMethod::multigrid) {
    throw InputError("{} cannot be \"dg\" with {}. Keep one of them.", section["method"].place(),
                     result.equation.capturing ? "discontinuity_capturing" : "solver.method = \"multigrid\"");
  }
  result.equation.supg = true;  // It only stabilises the solver's coarse level.
}

void check_initial_regions(const Case& input) {
  for (const Patch& region : input.regions) {
    const auto initial = region.settings.find("initial");
    if (initial == region.settings.end()) continue;
    if (!input.time) notice("{} has no effect without [time].", initial->second.place);
    if (input.time && input.time->from_steady)
      throw InputError("{} cannot go with time.initial = \"steady\". Keep one of them.",
                       initial->second.place);
  }
}

void read_bounded(const Entry& entry, Case& result) {
  result.discretisation.bounded = entry.flag();
  if (!result.discretisation.bounded) return;
  if (result.discretisation.follows_curves())
    throw InputError("{} needs continuous elements of order 1. Keep one of them.", entry.place());
}

void refuse_beyond_dg(const Section& root, const Case& input) {
  constexpr std::string_view model = "a case with method = \"dg\", since only continuous elements have it";
  refuse_sections(root, {"contact", "periodic", "enclosure", "point", "report"}, model);
  if (input.mesh.axisymmetric) refuse_sections(root.section("mesh"), {"axisymmetric"}, model);
  if (!input.contacts.empty())
    throw InputError(
        "{} has no condition, and \"dg\" cannot give the flow through an inner surface. Give it one, or "
        "remove it.",
        input.contacts[0].place);
}

}  // namespace

void read_solver(const Section& section, Case& result) {
  const auto tolerance = [&](std::string_view key) { return read_tolerance(section[key]); };
  const auto limit = [&](std::string_view key) { return read_count(section[key]); };
  result.solver = {static_cast<solve::SolverMethod>(section["method"].choice({"amg", "direct", "multigrid"})),
                   tolerance("tolerance"), limit("max_iterations"),
                   section["backend"].choice({"weft", "petsc"}) == 1, read_multigrid(section)};
  const bool multigrid = result.solver.method == solve::SolverMethod::multigrid;
  for (const std::string_view key : {"smoother", "damping", "cycle", "sweeps"}) {
    const bool anywhere = key == "sweeps";
    if (section.has(key) && !(multigrid && (anywhere || result.mesh.refine == 0)))
      notice("{} has no effect: it is for \"multigrid\"{}.", section[key].place(),
             anywhere ? "" : " without mesh.refine");
  }
  result.nonlinear = {tolerance("nonlinear_tolerance"), limit("max_nonlinear_iterations"), {}};
  if (section.has("guess")) result.nonlinear.guess = read_coefficient(section["guess"], "xyz");
  result.petsc_options = section["petsc"].text();
}

OutputSettings read_output(const Section& section, const std::optional<TimeSettings>& time) {
  OutputSettings output;
  read_probes(section["probes"], output);
  if (section.has("exact")) output.exact = read_formula(section["exact"], "xyzt");
  output.matrix = section["matrix"].flag();
  read_series(section, time && time->outputs.empty() ? time->steps : 0, output);
  return output;
}

void notice_time_in_steady_case(const Case& steady) {
  for (const Settings* settings : steady.all_settings()) {
    for (const auto& [key, setting] : *settings) {
      if (std::ranges::any_of(setting.values, [](const expression::Expression& value) {
            return value.uses(expression::Variable::t);
          })) {
        warn("time_in_steady_case",
             "{} depends on t, but the case has no [time]; t is 0. Add [time], or write the value that you "
             "mean.",
             setting.place);
      }
    }
  }
}

void read_scalar_field(const Section& equation, const Section& owner, Case& result) {
  result.equation = read_equation(equation);
  read_patches(owner, result);
  read_joints(owner, result);
  read_radiation(owner, result);
  for_each_named(owner, "point", [&](Patch patch, const Section& section) {
    patch.settings["power"] = read_formula(section["power"], "t");
    result.points.push_back({std::move(patch), section["at"].numbers()});
  });
  read_discretization(owner.section("discretization"), result);
  read_bounded(owner.section("discretization")["bounded"], result);
  check_initial_regions(result);
  check_radiating_start(result);
}

void read_scalar_case(const Section& root, Case& result) {
  const Section equation = root.section("equation");
  if (root.has("time")) result.time = read_time(root.section("time"));
  read_solver(root.section("solver"), result);
  read_scalar_field(equation, root, result);
  read_reports(root, result);
  result.output = read_output(root.section("output"), result.time);
  if (result.discretisation.discontinuous) refuse_beyond_dg(root, result);
  read_adaptivity(root, result);
  if (!result.time) notice_time_in_steady_case(result);
}

}  // namespace weft::casefile
