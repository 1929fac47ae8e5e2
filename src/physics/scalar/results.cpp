#include "physics/scalar/results.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "physics/scalar/diagnosis.hpp"

namespace weft {
namespace {

using Json = nlohmann::ordered_json;

Snapshot snapshot_of(const Problem& problem, const Solution& solution) {
  return {problem.domain.mesh, solution.u, solution.time, problem.resources.simd};
}

/// `formulas_of(label)` for the labels of cells, or for those of facets.
template <class FormulasOf>
Formulas by_label(const Mesh& mesh, int width, bool of_cells, FormulasOf&& formulas_of) {
  Formulas formulas{width, std::vector<std::vector<Expression>>(mesh.labels.size())};
  for (Index label = 0; label < count_of(mesh.labels); ++label) {
    if (mesh.is_cell_label(label) == of_cells) formulas.of_label[label] = formulas_of(label);
  }
  return formulas;
}

// Fixed values give the residual of their rows, and other conditions their integral by the rule that
// assembled them, so that the flows balance the sources to the solver's tolerance.
std::vector<double> inflows(const Problem& problem, const Solution& solution) {
  const Mesh& mesh = problem.domain.mesh;
  const Formulas supplies = by_label(mesh, 1, false, [&](Index label) {
    const Expression formula = supply(problem.labels[label].settings);
    return formula.is(0) ? std::vector<Expression>() : std::vector{formula};
  });
  std::vector<double> of_label =
      integrate(problem.domain.comm, snapshot_of(problem, solution), supplies, Accuracy::assembly);
  std::ranges::transform(of_label, problem.fixed.sums(solution.reactions), of_label.begin(), std::plus{});
  return of_label;
}

}  // namespace

Json inflow_summary(const Problem& problem, std::span<const double> of_label) {
  const Mesh& mesh = problem.domain.mesh;
  std::vector<double> of_boundary(problem.given.boundaries.size(), 0.0);
  std::map<std::string, bool> insulated;
  for (Index label = 0; label < count_of(of_label); ++label) {
    if (mesh.is_cell_label(label)) continue;
    const std::vector<int>& boundaries = problem.labels[label].boundaries;
    for (const int boundary : boundaries) of_boundary[boundary] += of_label[label];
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

void ErrorSums::add(const Snapshot& snapshot, const Setting& exact) {
  const Mesh& mesh = snapshot.mesh;
  const Array<double> expected =
      checked_values(exact, mesh.points, mesh.dimension, snapshot.time, snapshot.simd);
  for (Index vertex = 0; vertex < mesh.owned; ++vertex)
    largest_ = std::max(largest_, std::abs(snapshot.u[vertex] - expected[vertex]));

  const Expression miss = Variable::u - exact.scalar();
  Expression slope_miss;
  for (int d = 0; d < mesh.dimension; ++d) {
    const Expression component = gradient_of_u(d) - exact.scalar().derivative(static_cast<Variable>(d));
    slope_miss = slope_miss + component * component;
  }
  const Formulas formulas =
      by_label(mesh, 2, true, [&](Index /*label*/) { return std::vector{miss * miss, slope_miss}; });
  const std::vector<double> parts = integrate(Comm(MPI_COMM_SELF), snapshot, formulas, Accuracy::fine);
  for (std::size_t i = 0; i < parts.size(); ++i) squares_[i % 2] += parts[i];
}

Json ErrorSums::summary(const Comm& comm) const {
  return {{"l2", std::sqrt(comm.sum(squares_[0]))},
          {"h1", std::sqrt(comm.sum(squares_[1]))},
          {"max", comm.max(largest_)}};
}

std::vector<Field> fields_of(const Snapshot& snapshot, const std::vector<LabelSettings>& labels) {
  const int dimension = snapshot.mesh.dimension;
  const Formulas fluxes = by_label(snapshot.mesh, 3, true, [&](Index label) {
    const Setting& diffusivity = labels[label].settings.at("diffusivity");
    std::vector<Expression> flux(3);
    for (int d = 0; d < dimension; ++d) {
      for (int e = 0; e < dimension; ++e)
        flux[d] = flux[d] - diffusivity_entry(diffusivity, d, e) * gradient_of_u(e);
    }
    return flux;
  });
  std::vector<Field> fields{{"u", false, 1, {snapshot.u.begin(), snapshot.u.end()}}};
  fields.push_back({"flux", true, 3, at_centroids(snapshot, fluxes)});
  return fields;
}

std::vector<Field> fields_of(const Problem& problem, const Solution& solution) {
  return fields_of(snapshot_of(problem, solution), problem.labels);
}

std::string convergence_table(const Convergence& convergence) {
  std::string text = "iteration,residual\n";
  for (std::size_t i = 0; i < convergence.history.size(); ++i)
    text += fmt::format("{},{}\n", i, convergence.history[i]);
  return text;
}

std::string solve_outcome(const Convergence& convergence, int nonlinear_iterations) {
  return fmt::format("{}{}: {}{}, residual {:.1e}", convergence.method,
                     convergence.backend == "petsc" ? "" : " on the " + convergence.backend,
                     counted(convergence.iterations, "iteration"),
                     nonlinear_iterations > 0 ? " in " + counted(nonlinear_iterations, "nonlinear one") : "",
                     convergence.residual);
}

Json solver_summary(const Comm& comm, const Convergence& convergence, int nonlinear_iterations,
                    double nonlinear_change) {
  return {{"converged", true},  // A run that did not converge writes no summary.
          {"iterations", convergence.iterations},
          {"residual", convergence.residual},
          {"method", convergence.method},
          {"backend", convergence.backend},
          {"iteration_seconds", comm.max(convergence.seconds)},
          {"preconditioners", convergence.preconditioners},
          {"nonlinear_iterations", nonlinear_iterations},
          {"nonlinear_change", nonlinear_change}};
}

Json progress_summary(const Problem& problem, GlobalIndex unknowns, const Solution& solution) {
  Json summary;
  summary["unknowns"] = unknowns;
  summary["solver"] = solver_summary(problem.domain.comm, solution.convergence, solution.nonlinear_iterations,
                                     solution.nonlinear_change);
  if (problem.given.time) summary["time"] = {{"end", solution.time}, {"steps", problem.given.time->steps}};
  return summary;
}

Json solution_summary(const Problem& problem, const Solution& solution) {
  Json summary = progress_summary(problem, problem.domain.vertices, solution);
  summary.update(statistics_summary(tally(problem.domain.comm, problem.domain.mesh, solution.u)));
  summary["probes"] = problem.probes.read(solution.u);
  if (problem.given.output.exact) {
    ErrorSums errors;
    errors.add(snapshot_of(problem, solution), *problem.given.output.exact);
    summary["error"] = errors.summary(problem.domain.comm);
  }
  summary["inflow"] = inflow_summary(problem, inflows(problem, solution));
  return summary;
}

}  // namespace weft
