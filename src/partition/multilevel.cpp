// The graph is coarsened until it is small enough for METIS, and on the way back all ranks refine the cuts.
// Many parts are made in groups: the graph is split among groups of ranks, and each group splits its own.
#include "partition/multilevel.hpp"

#include <limits>
#include <numeric>

#include "partition/cut_refinement.hpp"
#include "partition/matching.hpp"
#include "partition/metis.hpp"

namespace weft::partition {
namespace {

/// A graph is coarsened until it has no more than so many nodes for each part, or in all.
constexpr GlobalIndex most_for_part = 256, most_nodes = 8192;

GlobalIndex cut_of(const ClusterGraph& whole, const std::vector<int>& parts) {
  GlobalIndex cut = 0;
  for (Index node = 0; node < whole.total; ++node) {
    for (const auto [other, weight] : whole.edges[node]) cut += parts[other] < parts[node] ? weight : 0;
  }
  return cut;
}

/// The ranks share out the tries, each with the whole graph, and the shortest cut wins.
Array<int> best_of_metis(const ClusterGraph& graph, std::span<const double> sizes, int tries) {
  const Comm& comm = graph.comm;
  const std::vector<Link> links =
      comm.size() > 1 ? comm.all_gather(graph.links(graph.ids)) : std::vector<Link>();
  std::optional<ClusterGraph> gathered;
  if (comm.size() > 1 && comm.rank() < tries) gathered.emplace(Comm(MPI_COMM_SELF), graph.total, links);
  const ClusterGraph& whole = gathered ? *gathered : graph;

  std::vector<int> best;
  GlobalIndex least = std::numeric_limits<GlobalIndex>::max();
  for (int seed = comm.rank(); seed < tries; seed += comm.size()) {
    std::vector<int> parts = split_by_metis(whole, sizes, seed);
    const GlobalIndex score = cut_of(whole, parts) * tries + seed;
    if (score > least) continue;
    least = score;
    best = std::move(parts);
  }
  if (comm.min(least) != least) best.clear();
  best = comm.all_gather(best);
  return tabulated(graph.ids.size(), [&](std::size_t node) { return best[graph.ids[node]]; });
}

/// A graph whose nodes have been put in groups, as a graph for each group.
class Subgraphs {
 public:
  Subgraphs(const ClusterGraph& graph, Array<int> groups, int count)
      : graph_(graph), groups_(std::move(groups)), sizes_(count, 0), numbers_(graph.ids.size()) {
    for (Index node = 0; node < graph.owned(); ++node) ++sizes_[groups_[node]];
    std::vector<GlobalIndex> next = graph.comm.offsets(sizes_);
    graph.comm.reduce(sizes_, MPI_SUM);
    for (Index node = 0; node < graph.owned(); ++node)
      numbers_[node] = static_cast<Index>(next[groups_[node]]++);
    graph.halo.update(numbers_);
  }

  Index size(int group) const { return static_cast<Index>(sizes_[group]); }

  /// This rank's share of a group's links.
  Array<Link> links(int group) const {
    return graph_.links(tabulated(
        numbers_.size(), [&](std::size_t node) { return groups_[node] == group ? numbers_[node] : -1; }));
  }

  /// Where each node stands when those of the groups follow each other.
  Array<GlobalIndex> places() const {
    std::vector<GlobalIndex> starts(sizes_.size());
    std::exclusive_scan(sizes_.begin(), sizes_.end(), starts.begin(), GlobalIndex{0});
    return tabulated(numbers_.size(),
                     [&](std::size_t node) { return starts[groups_[node]] + numbers_[node]; });
  }

 private:
  const ClusterGraph& graph_;
  Array<int> groups_;
  std::vector<GlobalIndex> sizes_;
  Array<Index> numbers_;  ///< within the group
};

// NOLINTBEGIN(misc-no-recursion): a few levels for each factor of `at_once` in the parts
class Splitter {
 public:
  explicit Splitter(const SplitSettings& settings) : at_once_(settings.at_once), tries_(settings.tries) {}

  /// The parts of the own nodes and the ghosts.
  Array<int> split(const ClusterGraph& graph, std::span<const double> sizes) const {
    Array<int> parts = first_split(graph, sizes);
    refine_cuts(graph, sizes, parts);
    return parts;
  }

  Array<int> first_split(const ClusterGraph& graph, std::span<const double> sizes) const {
    if (graph.total > std::max(most_nodes, most_for_part * std::ssize(sizes)) &&
        is_fine_enough(graph.total / 4, sizes)) {
      // Nodes that have no neighbours cannot merge.
      if (const Matching matching = match_nodes(graph); matching.total < 0.8 * graph.total) {
        const ClusterGraph coarse(graph.comm, matching.total, graph.links(matching.numbers));
        return coarse.lookup(matching.numbers)(split(coarse, sizes));
      }
    }
    return count_of(sizes) > at_once_ ? split_in_groups(graph, sizes) : best_of_metis(graph, sizes, tries_);
  }

 private:
  Array<int> split_in_groups(const ClusterGraph& graph, std::span<const double> sizes) const {
    const Comm& comm = graph.comm;
    const int groups = std::min(at_once_, (count_of(sizes) + at_once_ - 1) / at_once_);
    const auto members = [&](int group) { return piece_of(count_of(sizes), group, groups); };
    std::vector<double> of_group(groups);
    for (int group = 0; group < groups; ++group)
      of_group[group] =
          std::reduce(sizes.begin() + members(group).first, sizes.begin() + members(group).second);
    const Subgraphs subgraphs(graph, split(graph, of_group), groups);

    Array<int> found;
    const auto split_group = [&](const Comm& ranks, int group, std::span<const Link> links) {
      const auto [first, end] = members(group);
      const ClusterGraph subgraph(ranks, subgraphs.size(group), links);
      const Array<int> parts = split(subgraph, sizes.subspan(first, end - first));
      for (const int part : std::span(parts).first(subgraph.owned())) found.push_back(first + part);
    };
    if (comm.size() == 1) {
      for (int group = 0; group < groups; ++group) split_group(comm, group, subgraphs.links(group));
    } else {
      int mine = 0;
      Array<Link> links;
      Array<int> ranks;
      for (int group = 0; group < groups; ++group) {
        const auto [first, end] = members(group);
        if (first <= comm.rank()) mine = group;
        for (const Link& link : subgraphs.links(group)) {
          links.push_back(link);
          ranks.push_back(first +
                          static_cast<int>(GlobalIndex{link.from} * (end - first) / subgraphs.size(group)));
        }
      }
      links = Router(comm, ranks).send(links);
      const Subgroup team(comm, mine);
      agree(team.comm(), [&] { split_group(team.comm(), mine, links); });
    }
    return Lookup(comm, found.size(), subgraphs.places())(found);
  }

  int at_once_, tries_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

Array<int> split_clusters(const ClusterGraph& graph, std::span<const double> sizes, const CostOfParts& cost,
                          const SplitSettings& settings) {
  Array<int> parts = Splitter(settings).first_split(graph, sizes);
  const auto loads = [&] { return cost ? cost(parts) : std::vector<double>(); };
  refine_cuts(graph, sizes, parts, loads());
  // Moving nodes changes the boundaries, and with them the cost of small parts.
  if (even_out(graph, sizes, parts, loads())) even_out(graph, sizes, parts, loads());
  parts.resize(graph.owned());
  return parts;
}

}  // namespace weft::partition
