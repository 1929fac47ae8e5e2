#include "physics/euler/warnings.hpp"

#include <cmath>

#include "base/point.hpp"
#include "base/warnings.hpp"
#include "physics/euler/results.hpp"

namespace weft::physics {
namespace {

/// The mean of `value_at(vertex, share)` over the area of one kind of boundary; 0 if there is none.
template <class Value>
double mean_over(const FlowProblem& problem, flow::FlowBoundary kind, Value&& value_at) {
  double area = 0;
  double sum = 0;
  for (const flow::OuterFacet& facet : problem.dual.facets) {
    for (int r = 0; r < facet.size && facet.kind == kind; ++r) {
      if (facet.vertices[r] >= problem.domain.mesh.owned) continue;
      area += length(facet.shares[r]);
      sum += length(facet.shares[r]) * value_at(facet.vertices[r], facet.shares[r]);
    }
  }
  area = problem.domain.comm.sum(area);
  return area > 0 ? problem.domain.comm.sum(sum) / area : 0;
}

}  // namespace

void warn_of_symmetry(const FlowProblem& problem) {
  const double crossing =
      mean_over(problem, flow::FlowBoundary::symmetry, [&](Index /*vertex*/, const Point& share) {
        return std::abs(dot(share, problem.drag_direction)) / length(share);
      });
  if (crossing > 1e-3)
    warn("free_stream",
         "the free stream crosses a plane of symmetry, so the forces will mean little. Check "
         "equation.lift_axis and angle_of_attack.");
}

void warn_of_far_field(const FlowProblem& problem) {
  const double departure =
      mean_over(problem, flow::FlowBoundary::farfield, [&](Index vertex, const Point& /*share*/) {
        return std::abs(problem.residual.state()[vertex][0] - problem.model.free_stream[0]);
      });
  if (departure > 0.05) {
    warn(
        "free_stream",
        "the pressure at the far field is {:.2g} from the free stream's, on average, so the flow depends on "
        "equation.beta. A far field is no inlet or outlet: it must be far from anything that turns the flow.",
        departure);
  }
}

void warn_of_losses(const FlowProblem& problem) {
  const auto on_walls = [&](auto&& value_at) {
    return mean_over(problem, flow::FlowBoundary::wall, value_at);
  };
  const double loss = on_walls([&](Index vertex, const Point& /*share*/) {
    const auto& [p, u, v, w] = problem.residual.state()[vertex];
    return std::abs(pressure_coefficient(problem, vertex) + u * u + v * v + w * w - 1);
  });
  const double thrust = on_walls([&](Index vertex, const Point& share) {
    return -pressure_coefficient(problem, vertex) * dot(share, problem.drag_direction) / length(share);
  });
  const double load = on_walls(
      [&](Index vertex, const Point& /*share*/) { return std::abs(pressure_coefficient(problem, vertex)); });
  // Diffusion hides much of the loss, except where a sharp leading edge keeps making it.
  const bool is_hidden = problem.dual.scheme == flow::FlowScheme::stabilised && !problem.has_thin_walls;
  if (!problem.settings.second_order && loss > 1e-3) {
    warn("numerical_loss",
         "at discretization.order = 1 the scheme's own viscosity is large: an airfoil's lift may be off by a "
         "fifth or more, and its drag is all numerical. Use order 2 for forces.");
  } else if (loss > (is_hidden ? 0.075 : 0.15)) {
    warn("numerical_loss",
         "the total pressure on the walls is off by {:.0f}% of the dynamic pressure, on average, where "
         "inviscid "
         "flow loses none. So the forces depend on the mesh: refine it, above all at leading edges.",
         100 * loss);
  } else if (thrust > 0.01 * load + 1e-9) {
    warn("numerical_loss",
         "the drag is negative, by {:.0f}% of the whole load on the walls, which no closed body's can be. "
         "Refine the mesh, and let its cells grow more slowly.",
         100 * thrust / load);
  }
}

void warn_of_sharp_edges(const FlowProblem& problem) {
  if (!problem.has_thin_walls || forces_on(problem).back().drag == 0) return;
  warn(
      "sharp_edge",
      "a wall with fluid on both sides feels no suction at its leading edge, so a flat plate's drag is its "
      "lift times the tangent of the angle of attack. Coarse cells at its edges also add lift, in 3D often a "
      "fifth or more. Compare with a finer mesh, or mesh the wall's thickness with a round nose.");
}

}  // namespace weft::physics
