#include "physics/scalar/results.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "base/warnings.hpp"
#include "physics/scalar/diagnosis.hpp"

namespace weft::physics {
namespace {

using Json = nlohmann::ordered_json;

}  // namespace

double largest_error(const fem::Snapshot& snapshot, const casefile::Setting& exact) {
  const mesh::Mesh& mesh = snapshot.mesh;
  const Array<double> expected =
      checked_values(exact, mesh.points, mesh.dimension, snapshot.time, snapshot.simd);
  double largest = 0;
  for (Index node = 0; node < mesh.owned; ++node)
    largest = std::max(largest, std::abs(snapshot.u[node] - expected[node]));
  return largest;
}

Json error_summary(const Comm& comm, const fem::ErrorSums& sums, double largest) {
  return {{"l2", std::sqrt(comm.sum(sums.squares))},
          {"h1", std::sqrt(comm.sum(sums.gradient_squares))},
          {"max", comm.max(largest)}};
}

fem::Formulas flux_formulas(const mesh::Mesh& mesh, const std::vector<LabelSettings>& labels) {
  const int dimension = mesh.dimension;
  fem::Formulas fluxes{3, std::vector<std::vector<expression::Expression>>(labels.size())};
  for (Index label = 0; label < count_of(labels); ++label) {
    if (!mesh.is_cell_label(label)) continue;
    const casefile::Setting& diffusivity = labels[label].settings.at("diffusivity");
    std::vector<expression::Expression>& flux = fluxes.of_label[label] =
        std::vector<expression::Expression>(3);
    for (int d = 0; d < dimension; ++d) {
      for (int e = 0; e < dimension; ++e)
        flux[d] = flux[d] - diffusivity_entry(diffusivity, d, e) * fem::gradient_of_u(e);
    }
  }
  return fluxes;
}

std::vector<io::Field> fields_of(const fem::Snapshot& snapshot, const std::vector<LabelSettings>& labels) {
  std::vector<io::Field> fields;
  fields.push_back({"u", false, 1, copied(snapshot.u)});
  fields.push_back({"flux", true, 3, fem::at_centroids(snapshot, flux_formulas(snapshot.mesh, labels))});
  return fields;
}

std::vector<io::Field> fields_of(const Discretisation& system, const Solution& solution) {
  const Problem& problem = system.problem;
  return fields_of(
      {system.dofs().mesh, system.nodal_values(solution.u), solution.time, problem.resources.simd},
      problem.labels);
}

std::string convergence_table(const solve::Convergence& convergence) {
  std::string text = "iteration,residual\n";
  for (std::size_t i = 0; i < convergence.history.size(); ++i)
    text += fmt::format("{},{}\n", i, convergence.history[i]);
  return text;
}

std::string solve_outcome(const solve::Convergence& convergence, int nonlinear_iterations) {
  return fmt::format("{}{}: {}{}, residual {:.1e}", convergence.method,
                     convergence.backend == "petsc" ? "" : " on the " + convergence.backend,
                     counted(convergence.iterations, "iteration"),
                     nonlinear_iterations > 0 ? " in " + counted(nonlinear_iterations, "nonlinear one") : "",
                     convergence.residual);
}

Json solver_summary(const Comm& comm, const solve::Convergence& convergence, int nonlinear_iterations,
                    double nonlinear_change) {
  return {{"converged", convergence.met_tolerance},
          {"iterations", convergence.iterations},
          {"residual", convergence.residual},
          {"method", convergence.method},
          {"backend", convergence.backend},
          {"iteration_seconds", comm.max(convergence.seconds)},
          {"preconditioners", convergence.preconditioners},
          {"nonlinear_iterations", nonlinear_iterations},
          {"nonlinear_change", nonlinear_change}};
}

Json solution_summary(const Discretisation& system, const Solution& solution, const mesh::Tallies& tallies) {
  const Problem& problem = system.problem;
  const casefile::Case& input = problem.input;
  const Comm& comm = system.dofs().comm;
  Json summary;
  summary["unknowns"] = system.dofs().unknowns();
  summary["order"] = input.discretisation.order;
  summary["solver"] =
      solver_summary(comm, solution.convergence, solution.nonlinear_iterations, solution.nonlinear_change);
  if (input.time)
    summary["time"] = {
        {"end", input.time->end}, {"steps", solution.steps}, {"rejected_steps", solution.rejected_steps}};
  summary.update(statistics_summary(tallies));
  if (!solution.allowed.empty() && std::ranges::count(warnings(), "out_of_bounds", &Warning::code) > 0)
    summary["allowed"] = {{"min", solution.allowed.low}, {"max", solution.allowed.high}};
  summary["probes"] = system.probes(solution.u);
  if (const std::optional<casefile::Setting>& exact = input.output.exact) {
    const double largest = largest_error(
        {system.dofs().mesh, system.nodal_values(solution.u), solution.time, problem.resources.simd}, *exact);
    summary["error"] =
        error_summary(comm, system.errors(solution.u, exact->scalar(), solution.time), largest);
  }
  return summary;
}

}  // namespace weft::physics
