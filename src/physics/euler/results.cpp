#include "physics/euler/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "mesh/cell.hpp"

namespace weft::physics {
namespace {

double pressure_coefficient(const FlowProblem& problem, Index vertex) {
  return 2 * (problem.residual.state()[vertex][0] - problem.model.free_stream[0]);
}

}  // namespace

std::vector<Forces> forces_on(const FlowProblem& problem) {
  const mesh::Mesh& mesh = problem.domain.mesh;
  const std::size_t total = problem.input.boundaries.size();
  std::vector<double> sums(2 * (total + 1), 0.0);
  for (const flow::CellSidet& facet : problem.dual.facets) {
    if (facet.kind != flow::FlowBoundary::wall || !mesh.owns(facet.corners)) continue;
    double pressure = 0;
    for (int r = 0; r < mesh.dimension; ++r) pressure += pressure_coefficient(problem, facet.corners[r]);
    const Point force = pressure / (mesh.dimension * problem.settings.reference_area) * facet.area;
    const auto add_to = [&](std::size_t boundary) {
      sums[2 * boundary] += dot(force, problem.lift_direction);
      sums[2 * boundary + 1] += dot(force, problem.drag_direction);
    };
    add_to(total);
    for (const int boundary : problem.labels[facet.label].boundaries) add_to(boundary);
  }
  problem.domain.comm.reduce(sums, MPI_SUM);
  std::vector<Forces> forces;
  for (std::size_t i = 0; i <= total; ++i) forces.push_back({sums[2 * i], sums[2 * i + 1]});
  return forces;
}

Array<double> pressure_of(const FlowProblem& problem) {
  Array<double> pressure(problem.residual.state().size());
  std::ranges::transform(problem.residual.state(), pressure.begin(),
                         [](const flow::Unknowns& q) { return q[0]; });
  return pressure;
}

std::vector<io::Field> flow_fields(const FlowProblem& problem) {
  Array<double> velocity;
  for (const flow::Unknowns& q : problem.residual.state())
    velocity.insert(velocity.end(), q.begin() + 1, q.end());
  return {{"pressure", false, 1, pressure_of(problem)}, {"velocity", false, 3, std::move(velocity)}};
}

std::string surface_table(const FlowProblem& problem) {
  struct Row {
    int wall;
    GlobalIndex id;
    Point point;
    double pressure;
  };
  const mesh::Mesh& mesh = problem.domain.mesh;
  std::set<std::pair<int, Index>> seen;
  std::vector<Row> mine;
  for (const flow::CellSidet& facet : problem.dual.facets) {
    if (facet.kind != flow::FlowBoundary::wall) continue;
    for (const int wall : problem.labels[facet.label].boundaries) {
      for (const Index vertex : std::span(facet.corners).first(mesh.dimension)) {
        if (vertex >= mesh.owned || !seen.emplace(wall, vertex).second) continue;
        mine.push_back(
            {wall, mesh.vertex_ids[vertex], mesh.points[vertex], pressure_coefficient(problem, vertex)});
      }
    }
  }
  std::vector<Row> rows = problem.domain.comm.gather(mine);
  std::ranges::sort(rows, {}, [](const Row& row) { return std::pair(row.wall, row.id); });
  std::string text = "vertex,x,y,z,cp,wall\n";
  for (const auto& [wall, id, point, pressure] : rows) {
    text += fmt::format("{},{},{},{}\n", id, fmt::join(point, ","), pressure,
                        csv_text(problem.input.boundaries[wall].name));
  }
  return text;
}

}  // namespace weft::physics
