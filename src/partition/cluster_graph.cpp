#include "partition/cluster_graph.hpp"

namespace weft::partition {
namespace {

/// Takes each link to the ranks that own its ends.
Array<Link> deliver_links(const Comm& comm, Index nodes, std::span<const Link> links) {
  Array<Index> rows;
  Array<int> ranks;
  for (Index i = 0; i < count_of(links); ++i) {
    const int first = even_holder(comm, nodes, links[i].from);
    const int second = even_holder(comm, nodes, links[i].to);
    rows.insert(rows.end(), first == second ? 1 : 2, i);
    ranks.push_back(first);
    if (second != first) ranks.push_back(second);
  }
  return Router(comm, rows, ranks).send(links);
}

}  // namespace

ClusterGraph::ClusterGraph(const Comm& ranks, Index nodes, std::span<const Link> links)
    : comm(ranks), total(nodes), halo(ranks) {
  const auto first = static_cast<Index>(even_share(comm, total).first);
  const auto count = static_cast<Index>(even_share(comm, total).count);
  const auto is_own = [&](Index id) { return first <= id && id < first + count; };
  Array<Link> mine = deliver_links(comm, total, links);

  Array<Index> outside;
  for (const Link& link : mine) {
    if (!is_own(link.from) || !is_own(link.to)) outside.push_back(is_own(link.from) ? link.to : link.from);
  }
  const Distinct ghosts(outside);
  ids = tabulated(count, [&](Index node) { return first + node; });
  ids.insert(ids.end(), ghosts.values.begin(), ghosts.values.end());
  for (auto ghost = ghosts.places.begin(); Link & link : mine) {
    for (Index* end : {&link.from, &link.to}) *end = is_own(*end) ? *end - first : count + *ghost++;
    if (link.from > link.to) std::swap(link.from, link.to);
  }

  mine = merged_links(mine, count_of(ids));
  weights.assign(count, 0);
  edges = bucket_sort<Edge>(count_of(mine), count, [&](Index i, auto&& put) {
    const auto [from, to, weight] = mine[i];
    if (from == to) {
      weights[from] = weight;
      return;
    }
    put(from, Edge{to, weight});
    if (to < count) put(to, Edge{from, weight});
  });
  // METIS's result depends on this order, which must not depend on the ranks.
  parallel_for(count, [&](Index node) {
    std::ranges::sort(edges[node], {}, [&](const Edge& edge) { return ids[edge.to]; });
  });

  const Array<int> owners = tabulated(
      ghosts.values.size(), [&](std::size_t i) { return even_holder(comm, total, ghosts.values[i]); });
  const Index each = (total + comm.size() - 1) / comm.size();
  halo = {comm, count, owners,
          tabulated(ghosts.values.size(), [&](std::size_t i) { return ghosts.values[i] % each; })};
}

Array<Link> ClusterGraph::links(std::span<const Index> numbers) const {
  Array<Link> found;
  for (Index node = 0; node < owned(); ++node) {
    const Index from = numbers[node];
    if (from < 0) continue;
    found.push_back({from, from, weights[node]});
    for (const auto [to, weight] : edges[node]) {
      if (numbers[to] > from) found.push_back({from, numbers[to], weight});
    }
  }
  return found;
}

}  // namespace weft::partition
