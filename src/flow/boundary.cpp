#include "flow/boundary.hpp"

#include "flow/loops.hpp"
#include "mesh/cell.hpp"

namespace weft::flow {
namespace {

/// Calls `visit(facet, vertex, share)` for the owned corners of the facets, with their part of its area, on
/// their threads.
template <class Visit>
void for_each_corner(const Dual& dual, Visit&& visit) {
  const mesh::Mesh& mesh = dual.domain.mesh;
  const partition::Tiling& tiling = dual.domain.tiling;
  parallel_for_each(tiling.threads(), [&](int thread) {
    for (const CellSidet& facet : dual.facets_by_thread[thread]) {
      const Point share = (1.0 / mesh.dimension) * facet.area;
      for (const Index vertex : std::span(facet.corners).first(mesh.dimension)) {
        if (tiling.owns(thread, vertex)) visit(facet, vertex, share);
      }
    }
  });
}

}  // namespace

void add_boundary_fluxes(const Dual& dual, const FlowModel& model, std::span<const Unknowns> state,
                         std::span<Unknowns> outflow) {
  const int corners = dual.domain.mesh.dimension;
  // With these weights the dual cell feels a linear pressure exactly.
  const double of_each = corners == 3 ? 1.0 / 8 : 1.0 / 6;
  for_each_corner(dual, [&](const CellSidet& facet, Index vertex, const Point& share) {
    if (facet.kind == FlowBoundary::farfield) {
      const Unknowns flux = face_flux(state[vertex], model.free_stream, share, model.beta);
      for (int k = 0; k < 4; ++k) outflow[vertex][k] += flux[k];
      return;
    }
    double pressure = state[vertex][0];
    for (int r = 0; r < corners; ++r) pressure += of_each * (state[facet.corners[r]][0] - state[vertex][0]);
    for (int d = 0; d < 3; ++d) outflow[vertex][d + 1] += pressure * share[d];
  });
}

void differentiate_boundary_fluxes(const Dual& dual, const FlowModel& model, std::span<const Unknowns> state,
                                   double* blocks, std::span<double> speeds) {
  const int width = dual.domain.mesh.dimension + 1;
  for_each_corner(dual, [&](const CellSidet& facet, Index vertex, const Point& share) {
    FaceJacobian jacobian = face_jacobian(state[vertex], model.free_stream, share, model.beta);
    if (facet.kind != FlowBoundary::farfield) jacobian.columns = {{{0, share[0], share[1], share[2]}}};
    speeds[vertex] += jacobian.speed;
    double* block = blocks + dual.domain.pattern.place_of(vertex, vertex) * width * width;
    for (int column = 0; column < width; ++column) {
      for (int k = 0; k < width; ++k) block[column * width + k] += jacobian.columns[column][k];
    }
  });
}

}  // namespace weft::flow
