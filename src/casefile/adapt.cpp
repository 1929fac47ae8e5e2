#include "casefile/adapt.hpp"

#include "base/log.hpp"
#include "base/text.hpp"
#include "base/warnings.hpp"
#include "expression/program.hpp"

namespace weft::casefile {
namespace {

/// Of a parameter. Central differences then have about eight digits.
constexpr double relative_shift = 1e-6;

bool has_adjoint(const Report& report) {
  return report.kind == Report::Kind::mean || report.kind == Report::Kind::integral;
}

Index read_goal(const Entry& entry, const std::vector<Report>& reports) {
  const auto goal = std::ranges::find(reports, entry.text(), &Report::name);
  if (goal == reports.end()) {
    std::vector<std::string> names(reports.size());
    std::ranges::transform(reports, names.begin(), &Report::name);
    throw InputError("{}: there is no [report.{}].{} Add one, with a mean or an integral.", entry.place(),
                     entry.text(), suggestion(entry.text(), names));
  }
  if (!has_adjoint(*goal))
    throw InputError(
        "{}: \"{}\" is a min or a max, which has no adjoint. Take the mean over a small region or boundary.",
        entry.place(), goal->name);
  return static_cast<Index>(goal - reports.begin());
}

void require_steady_continuous(const Case& input, const std::string& place) {
  if (input.time)
    throw InputError(
        "{} is only for a steady case, and cannot go with [time]. Adapt the mesh to a steady case, and use "
        "that mesh here.",
        place);
  if (input.discretisation.discontinuous)
    throw InputError("{} needs continuous elements, and cannot go with \"dg\". Keep one of them.", place);
}

void read_sensitivities(const Entry& entry, Case& result) {
  for (const Entry& name : entry.list()) result.output.sensitivities.push_back({name.text(), entry.place()});
  if (result.output.sensitivities.empty()) return;
  require_steady_continuous(result, entry.place());
  if (result.equation.capturing || result.discretisation.bounded)
    throw InputError("{} cannot go with {}, which has no derivative. Keep one of them.", entry.place(),
                     result.equation.capturing ? "discontinuity_capturing" : "discretization.bounded");
  if (std::ranges::none_of(result.reports, has_adjoint))
    throw InputError("{} needs a [report.NAME] with a mean or an integral.", entry.place());
  for (const Report& report : result.reports) {
    if (!has_adjoint(report)) notice("{} is a min or a max, so it gets no sensitivities.", report.place);
  }
}

/// The numbers that the mesh and its groups depend on.
std::vector<double> geometry_of(const Case& input) {
  const MeshSource& mesh = input.mesh;
  std::vector<double> numbers{mesh.scale, mesh.size.value_or(0)};
  for (int d = 0; d < 3 && mesh.box; ++d)
    numbers.insert(numbers.end(), {mesh.box->size[d], mesh.box->origin[d]});
  for (const Patch& boundary : input.boundaries) {
    if (boundary.where)
      std::ranges::copy(expression::compile(boundary.where->values, 0).constants,
                        std::back_inserter(numbers));
  }
  return numbers;
}

}  // namespace

void read_adaptivity(const Section& root, Case& result) {
  const Section output = root.section("output");
  std::string estimator;
  result.output.estimate = output.has("estimate") && output["estimate"].flag();
  if (result.output.estimate) estimator = output["estimate"].place();
  if (root.has("adapt")) {
    const Section section = root.section("adapt");
    estimator = section.place();
    require_steady_continuous(result, estimator);
    result.adapt = {
        section.place(), section["tolerance"].within(1e-8, 0.5),
        section.has("goal") ? std::optional(read_goal(section["goal"], result.reports)) : std::nullopt,
        section["max_unknowns"].within(1, 1e12)};
    if (!result.points.empty() && !result.adapt->goal)
      throw InputError("{} needs a goal, since the energy round a point source is infinite.", estimator);
    if (result.solver.method == solve::SolverMethod::multigrid) {
      notice("{} keeps no coarser meshes, so solver.method is \"amg\".", estimator);
      result.solver.method = solve::SolverMethod::amg;
    }
  }
  if (!estimator.empty()) require_steady_continuous(result, estimator);
  if (output.has("sensitivities")) read_sensitivities(output["sensitivities"], result);
}

void vary_parameters(Case& input, const Context& context,
                     const std::function<Case(const std::string&, double)>& read) {
  std::vector<std::string> parameters;
  for (const auto& [name, meaning] : context.names) {
    if (!expression::built_in_names().contains(name)) parameters.push_back(name);
  }
  for (Sensitivity& sensitivity : input.output.sensitivities) {
    const auto& [parameter, place, varied, shifts] = sensitivity;
    if (std::ranges::count(parameters, parameter) == 0)
      throw InputError("{}: \"{}\" is no parameter.{} Define it under [parameters].", place, parameter,
                       suggestion(parameter, parameters));
    if (!context.used_names.contains(parameter))
      warn("unused_parameter",
           "{}: {} is in no formula, so all its sensitivities are 0. Use it, or leave it out.", place,
           parameter);
    const double value = context.names.at(parameter).node().constant;
    const WithoutReport quiet(Verbosity::silent);
    std::string complaint;
    for (const int side : {0, 1}) {
      const double shift = (2 * side - 1) * (value != 0 ? relative_shift * std::abs(value) : 1e-8);
      try {
        sensitivity.varied[side] = std::make_shared<const Case>(read(parameter, shift));
        sensitivity.shifts[side] = (value + shift) - value;
      } catch (const InputError& error) {
        complaint = error.what();
      }
    }
    if (!varied[0] && !varied[1])
      throw InputError("{}: \"{}\" cannot change a little: {}", place, parameter, complaint);
    if (geometry_of(*(varied[1] ? varied[1] : varied[0])) != geometry_of(input))
      throw InputError(
          "{}: \"{}\" shapes the mesh or a boundary, and Weft has no derivative by the geometry. Compare two "
          "runs.",
          place, parameter);
  }
}

void refuse_adaptivity(const Case& input, std::string_view user) {
  if (input.adapt)
    throw InputError(
        "{}: {} cannot go with [adapt], whose mesh only a run finds. Run the case, and name its adapted.xdmf "
        "in one without [adapt].",
        input.file.string(), user);
}

}  // namespace weft::casefile
