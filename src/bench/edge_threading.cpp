#include "bench/edge_threading.hpp"

#include <algorithm>
#include <memory>

namespace weft::bench {
namespace {

Array<flow::Edge> all_edges(const flow::Dual& dual) {
  Array<flow::Edge> edges;
  for (Index row = 0; row < dual.domain.mesh.owned; ++row) {
    dual.pattern().for_each_entry(row, [&](Index column, std::size_t place) {
      if (column > row) edges.push_back({row, column, place});
    });
  }
  return edges;
}

std::vector<flow::EdgeList> split_evenly(const flow::Dual& dual, std::span<const flow::Edge> edges) {
  std::vector<flow::EdgeList> lists(thread_count());
  parallel_ranges(count_of(edges), [&](int thread, Index begin, Index end) {
    lists[thread] = {dual, edges.subspan(begin, end - begin)};
  });
  return lists;
}

EdgeThreading owner_computes(const flow::FlowField& flow, Index edges) {
  const partition::Tiling& tiling = flow.dual.domain.tiling;
  std::vector<flow::OwnedEdges> owners(tiling.threads());
  parallel_for_each(tiling.threads(), [&](int thread) {
    owners[thread] = {flow.dual, tiling.thread_start(thread), tiling.thread_start(thread + 1)};
  });
  double computed = 0;
  for (const flow::OwnedEdges& owner : owners) computed += owner.whole.size() + owner.cut.size();
  return {"owner computes", computed / edges - 1, 1, 1,
          [flow, owners = std::move(owners)](Array<flow::Unknowns>& outflow) {
            parallel_for_each(count_of(owners),
                              [&](int thread) { flow::sum_fluxes(flow, owners[thread], outflow.data()); });
          }};
}

EdgeThreading private_copies(const flow::FlowField& flow, const Array<flow::Edge>& edges) {
  return {
      "private copies", 0, thread_count(), 2,
      [flow, lists = split_evenly(flow.dual, edges),
       copies = std::vector<Array<flow::Unknowns>>(thread_count())](Array<flow::Unknowns>& outflow) mutable {
        parallel_for_each(count_of(lists), [&](int thread) {
          copies[thread].assign(outflow.size(), flow::Unknowns{});
          flow::add_fluxes(flow, lists[thread], flow::Ends::both, copies[thread].data());
        });
        flow.dual.domain.for_each_row([&](Index row) {
          flow::Unknowns sum{};
          for (const Array<flow::Unknowns>& copy : copies)
            std::ranges::transform(sum, copy[row], sum.begin(), std::plus{});
          outflow[row] = sum;
        });
      }};
}

EdgeThreading colouring(const flow::FlowField& flow, Array<flow::Edge> left) {
  std::vector<std::vector<flow::EdgeList>> colours;
  while (!left.empty()) {
    std::vector<bool> taken(flow.dual.domain.mesh.owned, false);
    Array<flow::Edge> colour;
    std::erase_if(left, [&](const flow::Edge& edge) {
      if (taken[edge.from] || taken[edge.to]) return false;
      taken[edge.from] = taken[edge.to] = true;
      colour.push_back(edge);
      return true;
    });
    colours.push_back(split_evenly(flow.dual, colour));
  }
  const int barriers = 1 + count_of(colours);
  return {"colouring", 0, 1, barriers, [flow, colours = std::move(colours)](Array<flow::Unknowns>& outflow) {
            flow.dual.domain.for_each_row([&](Index row) { outflow[row] = {}; });
            for (const std::vector<flow::EdgeList>& lists : colours)
              parallel_for_each(count_of(lists), [&](int thread) {
                flow::add_fluxes(flow, lists[thread], flow::Ends::both, outflow.data());
              });
          }};
}

}  // namespace

std::vector<EdgeThreading> edge_threadings(const flow::FlowField& flow) {
  const Array<flow::Edge> edges = all_edges(flow.dual);
  return {owner_computes(flow, count_of(edges)), private_copies(flow, edges), colouring(flow, edges)};
}

}  // namespace weft::bench
