#include "physics/euler/warnings.hpp"

#include <cmath>

#include "base/warnings.hpp"
#include "mesh/cell.hpp"

namespace weft::physics {
namespace {

/// Over the area of one kind of boundary; 0 if there is none.
template <class Value>
double mean_over(const FlowProblem& problem, flow::FlowBoundary kind, Value&& value_on) {
  double area = 0;
  double sum = 0;
  for (const flow::CellSidet& facet : problem.dual.facets) {
    if (facet.kind != kind || !problem.domain.mesh.owns(facet.corners)) continue;
    area += length(facet.area);
    sum += length(facet.area) * value_on(facet);
  }
  area = problem.domain.comm.sum(area);
  return area > 0 ? problem.domain.comm.sum(sum) / area : 0;
}

}  // namespace

void warn_of_symmetry(const FlowProblem& problem) {
  const double crossing = mean_over(problem, flow::FlowBoundary::symmetry, [&](const flow::CellSidet& facet) {
    return std::abs(dot(facet.area, problem.drag_direction)) / length(facet.area);
  });
  if (crossing > 1e-3)
    warn("free_stream",
         "the free stream crosses a plane of symmetry, so the forces will mean little. Check "
         "equation.lift_axis and angle_of_attack.");
}

void warn_of_far_field(const FlowProblem& problem) {
  const double departure =
      mean_over(problem, flow::FlowBoundary::farfield, [&](const flow::CellSidet& facet) {
        return std::abs(problem.residual.state()[facet.corners[0]][0] - problem.model.free_stream[0]);
      });
  if (departure > 0.05) {
    warn(
        "free_stream",
        "the pressure at the far field is {:.2g} from the free stream's, on average, so the flow depends on "
        "equation.beta. A far field is no inlet or outlet: it must be far from anything that turns the flow.",
        departure);
  }
}

}  // namespace weft::physics
