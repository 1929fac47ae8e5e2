#include "physics/scalar/diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "expression/evaluator.hpp"
#include "mesh/element.hpp"
#include "physics/scalar/terms.hpp"

namespace weft {
namespace {

/// A value for each `Variable`.
struct Sample {
  std::array<double, field_variables + 1> variables{};

  double operator()(Expression formula) const {
    for (std::size_t i = 0; i < variables.size(); ++i)
      formula = formula.substituted(static_cast<Variable>(i), variables[i]);
    return formula.node().constant;
  }
};

Sample sample_at(const Point& point, double u, const Point& flow, double time) {
  return {{point[0], point[1], point[2], u, flow[0], flow[1], flow[2], 0, time}};
}

[[noreturn]] void refuse(const Setting& setting, std::string_view complaint, const Sample& at,
                         int dimension) {
  const auto uses = [&](Variable variable) {
    return std::ranges::any_of(setting.values, [&](const Expression& value) { return value.uses(variable); });
  };
  std::vector<double> values(setting.values.size());
  std::ranges::transform(setting.values, values.begin(), at);
  std::string message = fmt::format("{} {}: it is {:g}", setting.place, complaint, fmt::join(values, ", "));
  if (!std::ranges::all_of(setting.values,
                           [](const Expression& value) { return value.constant().has_value(); })) {
    message += " at " + position_text({at(Variable::x), at(Variable::y), at(Variable::z)}, dimension);
  }
  if (uses(Variable::t)) message += fmt::format(" at t = {:g}", at(Variable::t));
  if (uses(Variable::u)) {
    message += fmt::format(
        " for u = {:g}. An iterate may pass through values that the solution does not: bound the "
        "formula with min or max, or set solver.guess",
        at(Variable::u));
  }
  throw InputError("{}.", message);
}

}  // namespace

void check_settings(const Settings& settings, const Point& point, double u, const Point& flow, double time,
                    int dimension) {
  const Sample at = sample_at(point, u, flow, time);
  for (const auto& [key, setting] : settings) {
    if (!std::ranges::all_of(setting.values,
                             [&](const Expression& value) { return std::isfinite(at(value)); })) {
      refuse(setting, "is not a finite number", at, dimension);
    }
    for (const Requirement& requirement : requirements(key, setting, dimension)) {
      if (at(requirement.holds) == 0) refuse(setting, requirement.complaint, at, dimension);
    }
  }
}

void blame_coefficient(const Mesh& mesh, const std::vector<LabelSettings>& labels, const State& state,
                       Index row) {
  for (const Block<Index>& block : mesh.blocks) {
    for_each_element(mesh, block, [&](int /*thread*/, const auto& element) {
      if (std::ranges::count(element.vertices(), row) == 0) return;
      for (const Basis& basis : std::span(element.rule.basis).first(element.rule.size + 1)) {
        const double u = state.u.empty() ? 0 : element.value(basis, state.u);
        const Point flow = state.flow.empty() ? Point{} : element.value(basis, state.flow);
        const Settings& settings = labels[block.labels[element.index()]].settings;
        if (!settings.contains("value"))
          check_settings(settings, element.position(basis), u, flow, state.time, mesh.dimension);
      }
    });
  }
  throw InputError("{}: the equations overflow at {}. Check the units of the mesh and the coefficients.",
                   mesh.name, position_text(mesh.points[row], mesh.dimension));
}

Array<double> checked_values(const Setting& setting, std::span<const Point> points, int dimension,
                             double time, Simd simd) {
  Array<double> values = evaluate(setting.scalar(), points, time, simd);
  const auto bad = std::ranges::find_if_not(values, [](double value) { return std::isfinite(value); });
  if (bad != values.end())
    refuse(setting, "is not a finite number", sample_at(points[bad - values.begin()], 0, {}, time),
           dimension);
  return values;
}

}  // namespace weft
