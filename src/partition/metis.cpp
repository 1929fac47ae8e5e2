#include "partition/metis.hpp"

#include <metis.h>

#include <csignal>
#include <numeric>

#include "base/error.hpp"

namespace weft::partition {
namespace {

/// Consecutive clusters are near each other.
std::vector<int> split_in_order(Index nodes, std::span<const double> sizes) {
  const double total = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  std::vector<int> parts(nodes);
  double through_part = sizes[0];
  for (Index i = 0, part = 0; i < nodes; parts[i++] = part) {
    while (part + 1 < count_of(sizes) && i * total >= nodes * through_part) through_part += sizes[++part];
  }
  return parts;
}

/// The graph as METIS takes it. Its sums of weights must fit its integers.
struct MetisGraph {
  explicit MetisGraph(const ClusterGraph& graph)
      : starts(graph.edges.starts.begin(), graph.edges.starts.end()) {
    GlobalIndex total = std::accumulate(graph.weights.begin(), graph.weights.end(), GlobalIndex{0});
    for (const ClusterGraph::Edge& edge : graph.edges.items) total += edge.weight;
    const auto scaled = [unit = 1 + (total >> 29)](GlobalIndex weight) {
      return static_cast<idx_t>((weight + unit - 1) / unit);
    };
    for (const GlobalIndex weight : graph.weights) node_weights.push_back(scaled(weight));
    for (const auto [to, weight] : graph.edges.items) {
      neighbours.push_back(to);
      edge_weights.push_back(scaled(weight));
    }
  }

  std::vector<idx_t> starts, node_weights, neighbours, edge_weights;
};

}  // namespace

bool is_fine_enough(Index nodes, std::span<const double> sizes) {
  return nodes * std::ranges::min(sizes) >= 16 * std::accumulate(sizes.begin(), sizes.end(), 0.0);
}

std::vector<int> split_by_metis(const ClusterGraph& graph, std::span<const double> sizes, int seed) {
  // METIS complains, on standard output, when it has too little to split.
  if (sizes.size() == 1 || !is_fine_enough(graph.total, sizes)) return split_in_order(graph.total, sizes);

  const double total = std::accumulate(sizes.begin(), sizes.end(), 0.0);
  std::vector<real_t> targets(sizes.size());
  std::ranges::transform(sizes, targets.begin(),
                         [&](double size) { return static_cast<real_t>(size / total); });
  const bool even = std::ranges::min(sizes) == std::ranges::max(sizes);
  MetisGraph arrays(graph);
  std::array<idx_t, METIS_NOPTIONS> options{};
  METIS_SetDefaultOptions(options.data());
  options[METIS_OPTION_SEED] = 1 + seed;
  options[METIS_OPTION_UFACTOR] = 10;  // thousandths of imbalance
  idx_t nodes = graph.total;
  idx_t constraints = 1;
  idx_t wanted = count_of(sizes);
  idx_t cut = 0;
  std::vector<idx_t> parts(nodes);
  // METIS puts the handler of SIGTERM back with `signal`, which loses its flags.
  const auto split = [&] {
    struct sigaction before{};
    sigaction(SIGTERM, nullptr, &before);
    const int outcome =
        METIS_PartGraphKway(&nodes, &constraints, arrays.starts.data(), arrays.neighbours.data(),
                            arrays.node_weights.data(), nullptr, arrays.edge_weights.data(), &wanted,
                            even ? nullptr : targets.data(), nullptr, options.data(), &cut, parts.data());
    sigaction(SIGTERM, &before, nullptr);
    return outcome;
  };

  // METIS raises SIGTERM for its own errors and catches it, so it takes a real one for an error too. Its own
  // would come again; a real one is passed on to the handler that it was meant for.
  int status = split();
  if (status == METIS_ERROR) {
    status = split();
    if (status == METIS_OK) std::raise(SIGTERM);
  }
  if (status == METIS_ERROR_MEMORY) throw std::bad_alloc();
  if (status != METIS_OK)
    throw RunError("METIS could not split the mesh into {} parts (its status was {}).", wanted, status);
  return {parts.begin(), parts.end()};
}

}  // namespace weft::partition
