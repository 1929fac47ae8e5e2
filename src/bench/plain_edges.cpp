#include "bench/plain_edges.hpp"

#include <algorithm>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/plain_edges.cpp"
#include <hwy/foreach_target.h>

#include "flow/flux-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace weft::bench::HWY_NAMESPACE {
using namespace base::HWY_NAMESPACE;
namespace {

struct PlainState : flow::Unknowns {};

WEFT_INLINE PlainState add_scaled(PlainState sum, double factor, const PlainState& term) {
  for (int k = 0; k < 4; ++k) sum[k] = mul_add(factor, term[k], sum[k]);
  return sum;
}

using Plain = flow::HWY_NAMESPACE::Flux<double, PlainState>;

WEFT_INLINE PlainState* as_plain(flow::HalfGradient& gradient) {
  return reinterpret_cast<PlainState*>(gradient.data());
}

template <class EdgeAt>
void plain_loops(PlainEdges& mesh, EdgeAt&& edge_at) {
  const auto step = [&](Index from, Index to) {
    const Point& a = mesh.points[from];
    const Point& b = mesh.points[to];
    return Point{b[0] - a[0], b[1] - a[1], b[2] - a[2]};
  };
  std::ranges::fill(mesh.gradients, flow::HalfGradient{});
  for (Index i = 0; i < count_of(mesh.records); ++i) {
    const auto [from, to, weight, area] = edge_at(i);
    PlainState rise;
    for (int k = 0; k < 4; ++k) rise[k] = weight * (mesh.state[to][k] - mesh.state[from][k]);
    for (const Index end : {from, to})
      Plain::add_neighbour(rise, step(from, to).data(), as_plain(mesh.gradients[end]));
  }
  for (Index vertex = 0; vertex < count_of(mesh.points); ++vertex) {
    flow::HalfGradient sums = mesh.gradients[vertex];
    for (int d = 0; d < 3; ++d)
      mesh.gradients[vertex][d] = Plain::extrapolate({}, as_plain(sums), mesh.inverses[vertex][d].data());
  }

  std::ranges::fill(mesh.outflow, flow::Unknowns{});
  for (Index i = 0; i < count_of(mesh.records); ++i) {
    const auto [from, to, weight, area] = edge_at(i);
    const PlainState left =
        Plain::extrapolate({mesh.state[from]}, as_plain(mesh.gradients[from]), step(from, to).data());
    const PlainState right =
        Plain::extrapolate({mesh.state[to]}, as_plain(mesh.gradients[to]), step(to, from).data());
    flow::Unknowns flux;
    Plain::roe_flux(left.data(), right.data(), area.data(), mesh.beta, flux.data());
    for (int k = 0; k < 4; ++k) mesh.outflow[from][k] += flux[k];
    for (int k = 0; k < 4; ++k) mesh.outflow[to][k] -= flux[k];
  }
}

void evaluate_plainly(PlainEdges& mesh) {
  if (mesh.layout == PlainEdges::Layout::array_of_structs)
    return plain_loops(mesh, [&](Index i) { return mesh.records[i]; });
  const flow::EdgeList& edges = mesh.arrays;
  plain_loops(mesh, [&](Index i) {
    return PlainEdges::Record{edges.from()[i],
                              edges.to()[i],
                              mesh.weights[i],
                              {edges.area(0)[i], edges.area(1)[i], edges.area(2)[i]}};
  });
}

}  // namespace
}  // namespace weft::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::bench {

PlainEdges::PlainEdges(const flow::FlowField& flow, Numbering numbering, Layout the_layout)
    : beta(flow.beta), simd(flow.simd), layout(the_layout) {
  const partition::Domain& domain = flow.dual.domain;
  numbers.assign(domain.mesh.vertex_ids.begin(), domain.mesh.vertex_ids.end());
  if (numbering == Numbering::rcm) std::iota(numbers.begin(), numbers.end(), 0);
  const Array<Index> order = inverted(numbers);
  points = permuted(domain.mesh.points, order);
  inverses = permuted(flow.dual.inverses, order);
  state = permuted(Array<flow::Unknowns>(flow.state, flow.state + order.size()), order);
  outflow.resize(order.size());
  gradients.resize(order.size());

  Array<flow::Edge> edges;
  for (const Index row : order) {
    flow.dual.pattern().for_each_entry(row, [&](Index column, std::size_t place) {
      if (numbers[column] <= numbers[row]) return;
      edges.push_back({numbers[row], numbers[column], place});
      records.push_back({numbers[row], numbers[column], flow.dual.weights[place], flow.dual.areas[place]});
      weights.push_back(flow.dual.weights[place]);
    });
  }
  arrays = {flow.dual, edges};
}

void PlainEdges::evaluate() { WEFT_SIMD_VERSION(simd, evaluate_plainly)(*this); }

}  // namespace weft::bench
#endif
