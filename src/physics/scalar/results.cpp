#include "physics/scalar/results.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "assembly/sampling.hpp"
#include "mesh/tally.hpp"
#include "physics/scalar/diagnosis.hpp"

namespace weft {
namespace {

using Json = nlohmann::ordered_json;

Snapshot snapshot_of(const Problem& problem, const Solution& solution) {
  return {problem.domain.mesh, solution.u, solution.time, problem.resources.simd};
}

/// `formulas_of(settings)` for the labels of cells, or for those of facets.
template <class FormulasOf>
Formulas by_label(const Problem& problem, int width, bool of_cells, FormulasOf&& formulas_of) {
  Formulas formulas{width, std::vector<std::vector<Expression>>(problem.labels.size())};
  for (Index label = 0; label < count_of(problem.labels); ++label) {
    if (problem.domain.mesh.is_cell_label(label) == of_cells)
      formulas.of_label[label] = formulas_of(problem.labels[label].settings);
  }
  return formulas;
}

Json statistics(const Tally& tally) {
  return {{"min", tally.min}, {"max", tally.max}, {"mean", tally.mean()}};
}

Json statistics(const std::map<std::string, Tally>& groups) {
  Json::object_t result;
  for (const auto& [title, tally] : groups) result.push_back({title, statistics(tally)});
  return result;
}

Json errors(const Problem& problem, const Solution& solution, const Setting& exact) {
  const Mesh& mesh = problem.domain.mesh;
  const Array<double> expected =
      checked_values(exact, mesh.points, mesh.dimension, solution.time, problem.resources.simd);
  double largest = 0;
  for (Index vertex = 0; vertex < mesh.owned; ++vertex)
    largest = std::max(largest, std::abs(solution.u[vertex] - expected[vertex]));

  const Expression miss = Variable::u - exact.scalar();
  Expression slope_miss;
  for (int d = 0; d < mesh.dimension; ++d) {
    const Expression component = gradient_of_u(d) - exact.scalar().derivative(static_cast<Variable>(d));
    slope_miss = slope_miss + component * component;
  }
  const Formulas squares =
      by_label(problem, 2, true, [&](const Settings&) { return std::vector{miss * miss, slope_miss}; });
  const std::vector<double> parts =
      integrate(problem.domain.comm, snapshot_of(problem, solution), squares, Accuracy::fine);
  std::array<double, 2> totals{};
  for (std::size_t i = 0; i < parts.size(); ++i) totals[i % 2] += parts[i];
  return {
      {"l2", std::sqrt(totals[0])}, {"h1", std::sqrt(totals[1])}, {"max", problem.domain.comm.max(largest)}};
}

// Fixed values give the residual of their rows, and other conditions their integral by the rule that
// assembled them, so that the flows balance the sources to the solver's tolerance.
Json inflows(const Problem& problem, const Solution& solution) {
  const Mesh& mesh = problem.domain.mesh;
  const Formulas supplies = by_label(problem, 1, false, [](const Settings& settings) {
    const Expression formula = supply(settings);
    return formula.is(0) ? std::vector<Expression>() : std::vector{formula};
  });
  const std::vector<double> of_label =
      integrate(problem.domain.comm, snapshot_of(problem, solution), supplies, Accuracy::assembly);
  const std::vector<double> reactions = problem.fixed.sums(solution.reactions);
  std::vector<double> of_boundary(problem.given.boundaries.size(), 0.0);
  std::map<std::string, bool> insulated;
  for (Index label = 0; label < count_of(of_label); ++label) {
    if (mesh.is_cell_label(label)) continue;
    const std::vector<int>& boundaries = problem.labels[label].boundaries;
    for (const int boundary : boundaries) of_boundary[boundary] += of_label[label] + reactions[label];
    for (const Index group : mesh.labels[label].groups) {
      insulated.try_emplace(mesh.groups[group].title(), true).first->second &=
          boundaries.empty() && mesh.labels[label].outer;
    }
  }
  Json result = Json::object();
  for (std::size_t i = 0; i < of_boundary.size(); ++i) {
    if (!problem.given.boundaries[i].settings.empty())
      result[problem.given.boundaries[i].name] = of_boundary[i];
  }
  for (const auto& [title, is_insulated] : insulated) {
    if (is_insulated) result.emplace(title, 0.0);
  }
  return result;
}

Array<double> cell_fluxes(const Problem& problem, const Solution& solution) {
  const int dimension = problem.domain.mesh.dimension;
  return at_centroids(
      snapshot_of(problem, solution), by_label(problem, 3, true, [&](const Settings& settings) {
        std::vector<Expression> flux(3);
        for (int d = 0; d < dimension; ++d) {
          for (int e = 0; e < dimension; ++e) {
            flux[d] = flux[d] - diffusivity_entry(settings.at("diffusivity"), d, e) * gradient_of_u(e);
          }
        }
        return flux;
      }));
}

}  // namespace

std::vector<Field> fields_of(const Problem& problem, const Solution& solution) {
  std::vector<Field> fields{{"u", false, 1, solution.u}};
  fields.push_back({"flux", true, 3, cell_fluxes(problem, solution)});
  return fields;
}

Json solution_summary(const Problem& problem, const Solution& solution) {
  const Tallies tallies = tally(problem.domain.comm, problem.domain.mesh, solution.u);
  Json summary;
  summary["unknowns"] = problem.domain.vertices;
  summary["solver"] = {{"converged", true},  // A run that did not converge writes no summary.
                       {"iterations", solution.convergence.iterations},
                       {"residual", solution.convergence.residual},
                       {"method", solution.solver},
                       {"preconditioners", solution.convergence.preconditioners},
                       {"nonlinear_iterations", solution.nonlinear_iterations},
                       {"nonlinear_change", solution.nonlinear_change}};
  if (problem.given.time) summary["time"] = {{"end", solution.time}, {"steps", problem.given.time->steps}};
  summary["solution"] = statistics(tallies.cells);
  summary["by_region"] = statistics(tallies.regions);
  summary["by_boundary"] = statistics(tallies.boundaries);
  summary["probes"] = problem.probes.read(solution.u);
  if (problem.given.output.exact) summary["error"] = errors(problem, solution, *problem.given.output.exact);
  summary["inflow"] = inflows(problem, solution);
  return summary;
}

}  // namespace weft
