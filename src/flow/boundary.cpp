#include "flow/boundary.hpp"

#include <cmath>

#include "flow/loops.hpp"

namespace weft::flow {
namespace {

/// Calls `visit(facet, corner)` for the owned corners of the facets, on their threads.
template <class Visit>
void for_each_corner(const Dual& dual, Visit&& visit) {
  const partition::Tiling& tiling = dual.domain.tiling;
  parallel_for_each(tiling.threads(), [&](int thread) {
    for (const OuterFacet& facet : dual.facets_by_thread[thread]) {
      for (int r = 0; r < facet.size; ++r) {
        if (tiling.owns(thread, facet.vertices[r])) visit(facet, r);
      }
    }
  });
}

/// The pressure on a plane of symmetry for each unit of the flow through it, which vanishes in the exact
/// flow. Nothing else would damp the velocity across a mesh that is one cell thick.
double impedance(const Dual& dual, const FlowModel& model, const OuterFacet& facet, int corner) {
  if (dual.scheme == FlowScheme::plain || facet.kind != FlowBoundary::symmetry) return 0;
  return std::sqrt(model.beta) / length(facet.shares[corner]);
}

}  // namespace

void add_boundary_fluxes(const Dual& dual, const FlowModel& model, std::span<const Unknowns> state,
                         std::span<Unknowns> outflow) {
  for_each_corner(dual, [&](const OuterFacet& facet, int r) {
    const Index vertex = facet.vertices[r];
    const Point& share = facet.shares[r];
    if (facet.kind == FlowBoundary::farfield) {
      const Unknowns flux = face_flux(state[vertex], model.free_stream, share, model.beta);
      for (int k = 0; k < 4; ++k) outflow[vertex][k] += flux[k];
      return;
    }
    const int next = r + 1 < facet.size ? r + 1 : 0;
    const int previous = (r > 0 ? r : facet.size) - 1;
    const double own = state[vertex][0];
    const double through = dot(share, {state[vertex][1], state[vertex][2], state[vertex][3]});
    const double pressure = own + impedance(dual, model, facet, r) * through +
                            facet.blends[r] * (state[facet.vertices[next]][0] - own) +
                            facet.blends[previous] * (state[facet.vertices[previous]][0] - own);
    for (int d = 0; d < 3; ++d) outflow[vertex][d + 1] += pressure * share[d];
  });
}

void differentiate_boundary_fluxes(const Dual& dual, const FlowModel& model, std::span<const Unknowns> state,
                                   double* blocks, std::span<double> speeds) {
  const int width = dual.domain.mesh.dimension + 1;
  for_each_corner(dual, [&](const OuterFacet& facet, int r) {
    const Index vertex = facet.vertices[r];
    const Point& share = facet.shares[r];
    FaceJacobian jacobian = face_jacobian(state[vertex], model.free_stream, share, model.beta);
    for (int column = 0; column < 4 && facet.kind != FlowBoundary::farfield; ++column) {
      const Point force = (column == 0 ? 1 : impedance(dual, model, facet, r) * share[column - 1]) * share;
      jacobian.columns[column] = {0, force[0], force[1], force[2]};
    }
    speeds[vertex] += jacobian.speed;
    double* block = blocks + dual.pattern().place_of(vertex, vertex) * width * width;
    for (int column = 0; column < width; ++column) {
      for (int k = 0; k < width; ++k) block[column * width + k] += jacobian.columns[column][k];
    }
  });
}

}  // namespace weft::flow
