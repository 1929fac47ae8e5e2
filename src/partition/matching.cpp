#include "partition/matching.hpp"

namespace weft::partition {
namespace {

constexpr int handshakes = 4;
constexpr Index single = -1;

/// The neighbour that a node likes best among those that `suits`, or `single`. Both ends rate an edge alike,
/// and lots break the ties of a regular mesh.
template <class Suits>
Index favourite_of(const ClusterGraph& graph, const Array<GlobalIndex>& weights, Index node, Suits&& suits) {
  Index best = single;
  double highest = 0;
  for (const auto [other, tie] : graph.edges[node]) {
    if (!suits(other)) continue;
    const auto [low, high] = std::minmax(graph.ids[node], graph.ids[other]);
    const double rating = static_cast<double>(tie) * (1 + 0.01 * hashed_random(low, high)) /
                          (static_cast<double>(weights[node]) * static_cast<double>(weights[other]));
    if (rating <= highest) continue;
    highest = rating;
    best = other;
  }
  return best;
}

}  // namespace

Matching match_nodes(const ClusterGraph& graph) {
  Array<GlobalIndex> weights = graph.weights;
  weights.resize(graph.ids.size());
  graph.halo.update(weights);

  // Two nodes that choose each other make a pair.
  Array<Index> partners(graph.owned(), single);
  Array<Index> chosen(graph.ids.size());
  Array<std::uint8_t> is_paired(graph.ids.size(), 0);
  for (int round = 0; round < handshakes; ++round) {
    for (Index node = 0; node < graph.owned(); ++node) {
      if (is_paired[node] != 0) continue;
      partners[node] = favourite_of(graph, weights, node, [&](Index other) { return is_paired[other] == 0; });
      chosen[node] = partners[node] == single ? single : graph.ids[partners[node]];
    }
    graph.halo.update(chosen);
    for (Index node = 0; node < graph.owned(); ++node)
      is_paired[node] = partners[node] != single && chosen[partners[node]] == graph.ids[node] ? 1 : 0;
    graph.halo.update(is_paired);
  }

  // The lower of a pair gives its number to the higher, and both give it to those that join them.
  std::vector<Index> leaders;
  for (Index node = 0; node < graph.owned(); ++node) {
    if (is_paired[node] == 0)
      partners[node] = favourite_of(graph, weights, node, [&](Index other) { return is_paired[other] != 0; });
    if (partners[node] == single || (is_paired[node] != 0 && graph.ids[node] < graph.ids[partners[node]]))
      leaders.push_back(node);
  }
  Matching matching{graph.comm.sum(count_of(leaders)), Array<Index>(graph.ids.size(), single)};
  for (auto next = static_cast<Index>(graph.comm.offset(count_of(leaders))); const Index node : leaders)
    matching.numbers[node] = next++;
  for (int turn = 0; turn < 2; ++turn) {
    graph.halo.update(matching.numbers);
    for (Index node = 0; node < graph.owned(); ++node) {
      if (matching.numbers[node] == single) matching.numbers[node] = matching.numbers[partners[node]];
    }
  }
  graph.halo.update(matching.numbers);
  return matching;
}

}  // namespace weft::partition
