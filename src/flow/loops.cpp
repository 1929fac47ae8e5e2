#include "flow/loops.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "flow/loops.cpp"
#include <hwy/foreach_target.h>

#include "flow/flux-inl.hpp"

// NOLINTBEGIN(*-c-arrays): the kernel text takes them.
HWY_BEFORE_NAMESPACE();
namespace weft::flow::HWY_NAMESPACE {
using namespace base::HWY_NAMESPACE;
namespace {

using Lanes = Flux<Pack>;

constexpr int chunk = 32;  ///< edges that go through each stage together
constexpr int prefetch_distance = 64;
static_assert(chunk + prefetch_distance <= EdgeList::padding);

void gradient_loop(const FlowField& flow, std::span<const Index> vertices) {
  const partition::Pattern& pattern = flow.dual.pattern();
  const Point* points = flow.dual.domain.mesh.points.data();
  const Unknowns* state = flow.state;
  for (const Index row : vertices) {
    const Point origin = points[row];
    const Quad here = Quad::at(state[row].data());
    Quad sums[3]{Quad::zero(), Quad::zero(), Quad::zero()};
    const double* weights = flow.dual.weights.data();
    WEFT_UNROLL
    for (const Lists<Index>* columns : {&pattern.diagonal, &pattern.off_diagonal}) {
      const Index* items = columns->items.data();
      for (Index k = columns->starts[row], end = columns->starts[row + 1]; k < end; ++k) {
        const Point& point = points[items[k]];
        const double step[3]{point[0] - origin[0], point[1] - origin[1], point[2] - origin[2]};
        Lanes::add_neighbour(weights[k] * (Quad::at(state[items[k]].data()) - here), step, sums);
      }
      weights += columns->items.size();
    }
    WEFT_UNROLL
    for (int d = 0; d < 3; ++d)
      Lanes::extrapolate(Quad::zero(), sums, flow.dual.inverses[row][d].data())
          .put(flow.gradients[row][d].data());
  }
}

WEFT_INLINE Quad change_along(const HalfGradient& half, const double* step) {
  const Quad gradient[3]{Quad::at(half[0].data()), Quad::at(half[1].data()), Quad::at(half[2].data())};
  return Lanes::extrapolate(Quad::zero(), gradient, step);
}

// The states are extrapolated a vertex to a vector, so that only 8 numbers an edge, not 38, have to be turned
// into an edge to a lane.
template <Ends Written, bool Prefetch>
void flux_loop(const FlowField& flow, const EdgeList& edges, Unknowns* outflow) {
  const Point* points = flow.dual.domain.mesh.points.data();
  const Unknowns* state = flow.state;
  const HalfGradient* gradients = flow.gradients;
  alignas(64) std::array<Unknowns, chunk> left_states;
  alignas(64) std::array<Unknowns, chunk> right_states;
  alignas(64) std::array<Unknowns, chunk> fluxes;
  for (Index first = 0; first < edges.size(); first += chunk) {
    const Index* from = edges.from() + first;
    const Index* to = edges.to() + first;
    for (int e = 0; e < chunk; ++e) {
      const Point& start = points[from[e]];
      const Point& end = points[to[e]];
      const double step[3]{end[0] - start[0], end[1] - start[1], end[2] - start[2]};
      (Quad::at(state[from[e]].data()) + change_along(gradients[from[e]], step)).put(left_states[e].data());
      (Quad::at(state[to[e]].data()) - change_along(gradients[to[e]], step)).put(right_states[e].data());
    }

    for (int e = 0; e < chunk; e += lanes) {
      for (int ahead = e + prefetch_distance; Prefetch && ahead < e + prefetch_distance + lanes; ++ahead) {
        __builtin_prefetch(&gradients[to[ahead]].front());
        __builtin_prefetch(&gradients[to[ahead]].back());
        __builtin_prefetch(&state[to[ahead]]);
        __builtin_prefetch(&points[to[ahead]]);
      }
      Pack left[4];
      Pack right[4];
      Pack area[3];
      Pack flux[4];
      load_fours(left_states[e].data(), left);
      load_fours(right_states[e].data(), right);
      WEFT_UNROLL
      for (int d = 0; d < 3; ++d) area[d] = load<Pack>(edges.area(d) + first + e);
      Lanes::roe_flux(left, right, area, flow.beta, flux);
      store_fours(flux, fluxes[e].data());
    }

    for (int e = 0, count = std::min(chunk, edges.size() - first); e < count; ++e) {
      const Quad flux = Quad::at(fluxes[e].data());
      double* start = outflow[from[e]].data();
      double* end = outflow[to[e]].data();
      (Quad::at(start) + flux).put(start);
      if constexpr (Written == Ends::both) (Quad::at(end) - flux).put(end);
    }
  }
}

void any_flux_loop(const FlowField& flow, const EdgeList& edges, Ends ends, Unknowns* outflow,
                   bool prefetch) {
  if (ends == Ends::first) return flux_loop<Ends::first, true>(flow, edges, outflow);
  (prefetch ? flux_loop<Ends::both, true> : flux_loop<Ends::both, false>)(flow, edges, outflow);
}

/// The flux's derivatives by both states, as [side][column][row]. Returns the speed of the fastest wave.
template <class Real>
WEFT_INLINE Real differentiate(const Real* left, const Real* right, const Real* area, double beta,
                               Real (*derivatives)[4][4]) {
  using F = Flux<Real>;
  typename F::Waves mean;
  typename F::Waves sides[2];
  F::find_waves(left, right, area, beta, &mean);
  F::find_waves(left, left, area, beta, &sides[0]);
  F::find_waves(right, right, area, beta, &sides[1]);
  for (int column = 0; column < 4; ++column) {
    Real unit[4]{0.0, 0.0, 0.0, 0.0};
    unit[column] = 1.0;
    Real damping[4];
    F::dissipation(&mean, unit, damping);
    for (int side = 0; side < 2; ++side) {
      Real* result = derivatives[side][column];
      F::acoustic_part(&sides[side], unit, result);
      for (int k = 0; k < 4; ++k) {
        result[k] =
            0.5 * (mul_add(sides[side].through, unit[k], result[k]) + (side == 0 ? damping[k] : -damping[k]));
      }
    }
  }
  return fabs(mean.through) + mean.sound;
}

// A row's neighbours take a lane each.
void jacobian_loop(const FlowField& flow, Index first, Index last, int width, std::array<double*, 2> blocks,
                   double* speeds) {
  const partition::Pattern& pattern = flow.dual.pattern();
  const std::size_t inner = pattern.diagonal.items.size();
  const auto block = [&](std::size_t place) {
    return place < inner ? blocks[0] + place * width * width : blocks[1] + (place - inner) * width * width;
  };
  std::vector<Edge> edges;
  for (Index row = first; row < last; ++row) {
    edges.clear();
    pattern.for_each_entry(row, [&](Index column, std::size_t place) {
      if (column != row) edges.push_back({row, column, place});
    });
    double* diagonal = block(pattern.place_of(row, row));
    std::fill_n(diagonal, width * width, 0.0);
    speeds[row] = 0;
    for (int start = 0; start < count_of(edges); start += lanes) {
      const int count = std::min(lanes, count_of(edges) - start);
      Pack left[4];
      Pack right[4];
      Pack area[3];
      for (int lane = 0; lane < lanes; ++lane) {
        const Edge& edge = edges[start + std::min(lane, count - 1)];
        for (int k = 0; k < 4; ++k) lane_of(right[k], lane) = flow.state[edge.to][k];
        for (int d = 0; d < 3; ++d) lane_of(area[d], lane) = flow.dual.areas[edge.place][d];
      }
      for (int k = 0; k < 4; ++k) left[k] = flow.state[row][k];
      Pack derivatives[2][4][4];
      Pack speed = differentiate(left, right, area, flow.beta, derivatives);
      for (int lane = 0; lane < count; ++lane) {
        double* coupling = block(edges[start + lane].place);
        speeds[row] += lane_of(speed, lane);
        for (int column = 0; column < width; ++column) {
          for (int k = 0; k < width; ++k) {
            diagonal[column * width + k] += lane_of(derivatives[0][column][k], lane);
            coupling[column * width + k] = lane_of(derivatives[1][column][k], lane);
          }
        }
      }
    }
  }
}

}  // namespace
}  // namespace weft::flow::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::flow {

void find_gradients(const FlowField& flow, std::span<const Index> vertices) {
  WEFT_SIMD_VERSION(flow.simd, gradient_loop)(flow, vertices);
}

void add_fluxes(const FlowField& flow, const EdgeList& edges, Ends ends, Unknowns* outflow, bool prefetch) {
  WEFT_SIMD_VERSION(flow.simd, any_flux_loop)(flow, edges, ends, outflow, prefetch);
}

void differentiate_fluxes(const FlowField& flow, Index first, Index last, int width,
                          std::array<double*, 2> blocks, double* speeds) {
  WEFT_SIMD_VERSION(flow.simd, jacobian_loop)(flow, first, last, width, blocks, speeds);
}

Unknowns face_flux(const Unknowns& left, const Unknowns& right, const Point& area, double beta) {
  Unknowns flux;
  HWY_STATIC_DISPATCH(Flux)<double>::roe_flux(left.data(), right.data(), area.data(), beta, flux.data());
  return flux;
}

FaceJacobian face_jacobian(const Unknowns& left, const Unknowns& right, const Point& area, double beta) {
  double derivatives[2][4][4];
  FaceJacobian result{
      {}, HWY_STATIC_DISPATCH(differentiate)(left.data(), right.data(), area.data(), beta, derivatives)};
  for (int column = 0; column < 4; ++column)
    std::ranges::copy(derivatives[0][column], result.columns[column].begin());
  return result;
}

}  // namespace weft::flow
#endif
// NOLINTEND(*-c-arrays)
