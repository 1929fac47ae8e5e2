#include "physics/scalar/inflow_check.hpp"

#include <numeric>

#include "base/text.hpp"
#include "base/warnings.hpp"
#include "expression/evaluator.hpp"
#include "mesh/sides.hpp"
#include "physics/scalar/load_times.hpp"
#include "physics/scalar/nodal_flows.hpp"
#include "physics/scalar/range.hpp"

namespace weft::physics {
namespace {

using mesh::CellSide;

/// Those that this rank owns, by the label of their cells.
std::vector<CellSide> own_outer_faces(const mesh::Mesh& mesh) {
  std::vector<CellSide> faces =
      mesh::outer_faces(mesh, [&](Index label) { return mesh.labels[label].is_wall(); });
  std::erase_if(faces, [&](const CellSide& face) { return !mesh.owns(mesh.blocks[face.shape][face.facet]); });
  std::ranges::stable_sort(faces, {}, &CellSide::cell_label);
  return faces;
}

std::vector<Point> velocities_at(const Problem& problem, std::span<const CellSide> faces, double time) {
  std::vector<Point> velocities(faces.size(), Point{});
  for (std::size_t first = 0, end = 0; first < faces.size(); first = end) {
    end = std::ranges::upper_bound(faces, faces[first].cell_label, {}, &CellSide::cell_label) - faces.begin();
    const casefile::Settings& settings = problem.labels[faces[first].cell_label].settings;
    if (!settings.contains("velocity")) continue;
    const expression::Program program = expression::compile(settings.at("velocity").values, time);
    expression::Evaluator evaluator(program, static_cast<int>(end - first), problem.resources.simd);
    for (std::size_t i = first; i < end; ++i) {
      const std::span<const Index> corners = problem.domain.mesh.blocks[faces[i].shape][faces[i].facet];
      const Point centre = mesh::mean_over(problem.domain.mesh.points, corners);
      const Point flow = problem.flow ? mesh::mean_over(problem.flow->values, corners) : Point{};
      for (int d = 0; d < 3; ++d) {
        evaluator.input(d)[i - first] = centre[d];
        evaluator.input(static_cast<int>(expression::Variable::flow_x) + d)[i - first] = flow[d];
      }
    }
    evaluator.run(static_cast<int>(end - first));
    for (std::size_t i = first; i < end; ++i) {
      for (int d = 0; d < problem.domain.mesh.dimension; ++d)
        velocities[i][d] = evaluator.output(d)[i - first];
    }
  }
  return velocities;
}

bool warn_of_labels(const Problem& problem, const std::function<bool(std::size_t label)>& lets_in) {
  const mesh::Mesh& mesh = problem.domain.mesh;
  std::vector<std::string> names;
  for (std::size_t label = 0; label < mesh.labels.size(); ++label) {
    if (!lets_in(label) || !problem.labels[label].settings.empty()) continue;
    const std::vector<Index>& groups = mesh.labels[label].groups;
    names.push_back(groups.empty() ? "faces that are in no group" : mesh.groups[groups[0]].title());
  }
  if (names.empty()) return false;
  warn("inflow_without_condition",
       "the flow enters where no condition says what it brings: through {}. Give that boundary an inlet or a "
       "value or, if it is meant, flux = 0.",
       listed(names));
  return true;
}

// A flow along a faceted wall crosses it a little, in and out. That neither adds up nor is steep.
bool warn_at(const Problem& problem, std::span<const CellSide> faces, double time) {
  const mesh::Mesh& mesh = problem.domain.mesh;
  const std::vector<Point> velocities = velocities_at(problem, faces, time);
  std::vector<double> net(mesh.labels.size(), 0.0);
  std::vector<double> steep = net;
  std::vector<double> totals{0, 0};  // what enters, and what would at right angles
  for (std::size_t i = 0; i < faces.size(); ++i) {
    const double inward = -dot(velocities[i], faces[i].area);
    const double most = length(velocities[i]) * length(faces[i].area);
    net[faces[i].label] += inward;
    steep[faces[i].label] += inward > 0.3 * most ? inward : 0;
    totals = {totals[0] + std::max(inward, 0.0), totals[1] + most};
  }
  for (std::vector<double>* sums : {&net, &steep, &totals}) problem.domain.comm.reduce(*sums, MPI_SUM);

  return warn_of_labels(problem, [&](std::size_t label) {
    return steep[label] > 0.02 * totals[0] || net[label] > 0.02 * totals[0] + 1e-3 * totals[1];
  });
}

bool flow_changes(const Problem& problem) {
  return problem.input.time &&
         std::ranges::any_of(distinct_settings(problem, {"velocity"}), [](const casefile::Setting* velocity) {
           return std::ranges::any_of(velocity->values, &expression::Expression::changes);
         });
}

void warn_of_dry_inlets(const Problem& problem, std::span<const CellSide> faces) {
  const std::vector<casefile::Patch>& boundaries = problem.input.boundaries;
  const auto is_inlet = [](const casefile::Patch& boundary) { return boundary.settings.contains("inlet"); };
  if (std::ranges::none_of(boundaries, is_inlet) || flow_changes(problem)) return;
  const std::vector<Point> velocities = velocities_at(problem, faces, 0);
  std::vector<int> wet(boundaries.size(), 0);
  for (std::size_t i = 0; i < faces.size(); ++i) {
    if (dot(velocities[i], faces[i].area) >= -1e-9 * length(velocities[i]) * length(faces[i].area)) continue;
    for (const int boundary : problem.labels[faces[i].label].boundaries) wet[boundary] = 1;
  }
  problem.domain.comm.reduce(wet, MPI_MAX);
  for (std::size_t i = 0; i < wet.size(); ++i) {
    if (is_inlet(boundaries[i]) && wet[i] == 0)
      warn("dry_inlet",
           "{}: no flow enters through \"{}\", so it is insulated. Check the velocity's sign, or use value.",
           boundaries[i].settings.at("inlet").place, boundaries[i].name);
  }
}

}  // namespace

void warn_of_open_inflow(const Problem& problem) {
  if (!problem.input.equation.convection || problem.is_carried) return;
  const std::vector<CellSide> faces = own_outer_faces(problem.domain.mesh);
  warn_of_dry_inlets(problem, faces);
  const auto& run = problem.input.time;
  for (const double time :
       run&& flow_changes(problem) ? LoadTimes(problem, run->end).samples() : std::vector{0.0}) {
    if (warn_at(problem, faces, time)) return;
  }
}

void warn_of_carried_inflow(const Discretisation& system, const Solution& solution) {
  const Problem& problem = system.problem;
  if (!problem.is_carried) return;
  std::vector<double> net(problem.labels.size(), 0.0);
  double gross = 0;
  const bool is_exact = distinct_settings(problem, {"unsteady_carrier"}).empty();
  const NodalFlows flows(system.problem, system.dofs());
  for (const auto& [node, label, inflow, apparent] : flows.at(solution.time, solution.u.values)) {
    net[label] += is_exact ? inflow : apparent;
    gross += std::abs(inflow);
  }
  problem.domain.comm.reduce(net, MPI_SUM);
  // In a closed body all of that is rounding. At rest the velocity is too, so diffusion sets a floor.
  const std::vector<mesh::Label>& labels = problem.domain.mesh.labels;
  fem::Formulas speeds{1, std::vector<std::vector<expression::Expression>>(labels.size())};
  for (std::size_t label = 0; label < labels.size(); ++label) {
    const casefile::Settings& settings = problem.labels[label].settings;
    if (!settings.contains("velocity")) continue;
    expression::Expression speed;
    for (const expression::Expression& part : settings.at("velocity").values)
      speed = speed + expression::Expression(expression::Operation::abs, {part});
    const expression::Expression diffusivity =
        settings.contains("diffusivity") ? settings.at("diffusivity").values[0] : expression::Expression();
    speeds.of_label[label] = {speed * settings.at("capacity").scalar() +
                              diffusivity *
                                  expression::Expression(1e-3 / problem.domain.mesh.bounds.extent())};
  }
  const std::vector<double> parts = fem::integrate(
      problem.domain.comm, {system.dofs().mesh, solution.u.values, solution.time, problem.resources.simd},
      speeds, mesh::Accuracy::centroid);
  const double least = (is_exact ? 0.01 : 0.1) * problem.domain.comm.sum(gross) +
                       1e-3 * std::reduce(parts.begin(), parts.end()) / problem.domain.mesh.bounds.extent();
  warn_of_labels(problem, [&](std::size_t label) { return labels[label].is_wall() && net[label] > least; });
  warn_of_dry_inlets(problem, own_outer_faces(problem.domain.mesh));
}

}  // namespace weft::physics
