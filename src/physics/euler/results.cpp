#include "physics/euler/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "mesh/sides.hpp"

namespace weft::physics {

double pressure_coefficient(const FlowProblem& problem, Index vertex) {
  return 2 * (problem.residual.state()[vertex][0] - problem.model.free_stream[0]);
}

std::vector<Forces> forces_on(const FlowProblem& problem) {
  const mesh::Mesh& mesh = problem.domain.mesh;
  const std::size_t total = problem.input.boundaries.size();
  const Point pitch_axis =
      (1 / problem.settings.reference_length) * cross(problem.lift_direction, problem.drag_direction);
  std::vector<double> sums(3 * (total + 1), 0.0);
  for (const flow::OuterFacet& facet : problem.dual.facets) {
    if (facet.kind != flow::FlowBoundary::wall) continue;
    const Point centre = mesh::mean_over(mesh.points, facet.corners());
    // A corner's pressure acts at the centroid of its shape function, which is this far towards the centre.
    const double inwards = facet.size == 3 ? 3.0 / 4 : 2.0 / 3;
    for (int r = 0; r < facet.size; ++r) {
      const Index vertex = facet.vertices[r];
      if (vertex >= mesh.owned) continue;
      const Point force =
          pressure_coefficient(problem, vertex) / problem.settings.reference_area * facet.shares[r];
      const Point arm =
          mesh.points[vertex] - problem.moment_centre + inwards * (centre - mesh.points[vertex]);
      const auto add_to = [&](std::size_t boundary) {
        sums[3 * boundary] += dot(force, problem.lift_direction);
        sums[3 * boundary + 1] += dot(force, problem.drag_direction);
        sums[3 * boundary + 2] += dot(cross(arm, force), pitch_axis);
      };
      add_to(total);
      for (const int boundary : problem.labels[facet.label].boundaries) add_to(boundary);
    }
  }
  problem.domain.comm.reduce(sums, MPI_SUM);
  std::vector<Forces> forces;
  for (std::size_t i = 0; i <= total; ++i) forces.push_back({sums[3 * i], sums[3 * i + 1], sums[3 * i + 2]});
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
  for (const flow::OuterFacet& facet : problem.dual.facets) {
    if (facet.kind != flow::FlowBoundary::wall) continue;
    for (const int wall : problem.labels[facet.label].boundaries) {
      for (const Index vertex : facet.corners()) {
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
