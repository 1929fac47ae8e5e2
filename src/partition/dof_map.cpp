#include "partition/dof_map.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "base/router.hpp"
#include "mesh/graph.hpp"
#include "partition/tiles.hpp"

namespace weft::partition {
namespace {

struct SortedGhosts {
  Array<Index> order;
  Array<int> owners;
  Array<Index> places;  ///< among the owners' vertices
};

/// Asks the owners for their new numbers, and sorts the ghosts by owner and then by those.
SortedGhosts sort_ghosts(const Comm& comm, const RankPart& part, const Array<Index>& owned_order) {
  const Router router(comm, part.ghost_owners);
  const Array<GlobalIndex> asked = router.send(std::span(part.mesh.vertex_ids).subspan(part.mesh.owned));
  Array<std::uint64_t> ids(asked.empty() ? 0 : owned_order.size());
  for (std::size_t i = 0; i < ids.size(); ++i) ids[i] = part.mesh.vertex_ids[owned_order[i]];
  const Array<Index> by_id = sort_keys(ids);
  Array<Index> answers(asked.size());
  std::ranges::transform(asked, answers.begin(), [&](std::uint64_t id) {
    return by_id[std::ranges::lower_bound(ids, id) - ids.begin()];
  });
  const Array<Index> places = router.reply(answers);

  Array<std::uint64_t> keys(places.size());
  for (std::size_t i = 0; i < keys.size(); ++i)
    keys[i] = static_cast<std::uint64_t>(part.ghost_owners[i]) << 32 | places[i];
  const Array<Index> order = sort_keys(keys);
  return {order, permuted(part.ghost_owners, order), permuted(places, order)};
}

/// Fills in the rows from `begin` to `end`. The graph is symmetric, so within that range each row in turn
/// appends itself to its neighbours, which leaves them sorted. Only the columns outside need a sort.
void fill_rows(const Lists<Index>& graph, const Array<Index>& order, const Array<Index>& places, Index begin,
               Index end, Pattern& pattern) {
  const auto is_inside = [&](Index column) { return begin <= column && column < end; };
  Array<Index> next(pattern.diagonal.starts.begin() + begin, pattern.diagonal.starts.begin() + end);
  Array<Index> outside;
  for (Index row = begin; row < end && end - begin < count_of(places); ++row) {
    outside.clear();
    for (const Index old : graph[order[row]]) {
      if (!is_inside(places[old])) outside.push_back(places[old]);
    }
    std::ranges::sort(outside);
    const auto higher = std::ranges::lower_bound(outside, end);
    const auto ghosts = outside.end() - pattern.off_diagonal.length(row);
    std::copy(outside.begin(), higher, pattern.diagonal[row].begin());
    std::copy_backward(higher, ghosts, pattern.diagonal[row].end());
    std::copy(ghosts, outside.end(), pattern.off_diagonal[row].begin());
    next[row - begin] += static_cast<Index>(higher - outside.begin());
  }
  for (Index row = begin; row < end; ++row) {
    for (const Index old : graph[order[row]]) {
      if (is_inside(places[old])) pattern.diagonal.items[next[places[old] - begin]++] = row;
    }
  }
}

Pattern make_pattern(const Lists<Index>& graph, const Array<Index>& order, const Tiling& tiling) {
  const Index owned = graph.size();
  const Array<Index> places = inverted(order);
  Pattern pattern;
  pattern.diagonal.starts.resize(owned + 1);
  pattern.off_diagonal.starts.resize(owned + 1);
#pragma omp parallel for
  for (Index old = 0; old < owned; ++old) {
    const auto within =
        static_cast<Index>(std::ranges::count_if(graph[old], [&](Index column) { return column < owned; }));
    pattern.diagonal.starts[places[old] + 1] = within;
    pattern.off_diagonal.starts[places[old] + 1] = graph.length(old) - within;
  }
  for (Lists<Index>* lists : {&pattern.diagonal, &pattern.off_diagonal}) {
    accumulate(lists->starts, "matrix entries");
    lists->items.resize(lists->starts.back());
  }
  parallel_for_each(tiling.threads(), [&](int thread) {
    fill_rows(graph, order, places, tiling.thread_start(thread), tiling.thread_start(thread + 1), pattern);
  });
  return pattern;
}

Lists<Index> with_cliques(Lists<Index> graph, const Lists<Index>& cliques) {
  if (cliques.items.empty()) return graph;
  const Lists<Index> of_node =
      bucket_sort<Index>(cliques.size(), graph.size(), [&](Index clique, auto&& put) {
        for (const Index node : cliques[clique]) {
          if (node < graph.size()) put(node, clique);
        }
      });
  Lists<Index> wider;
  for (Index node = 0; node < graph.size(); ++node, wider.close()) {
    Array<Index>& items = wider.items;
    items.insert(items.end(), graph[node].begin(), graph[node].end());
    if (of_node[node].empty()) continue;
    for (const Index clique : of_node[node])
      items.insert(items.end(), cliques[clique].begin(), cliques[clique].end());
    std::sort(items.begin() + wider.starts.back(), items.end());
    items.erase(std::unique(items.begin() + wider.starts.back(), items.end()), items.end());
  }
  return wider;
}

/// The cliques in a mesh's numbers. `add(node)` appends one that it lacks.
template <class Add>
Lists<Index> local_cliques(const mesh::Mesh& mesh, const Lists<GlobalNode>& cliques, Add&& add) {
  std::unordered_map<GlobalIndex, Index> numbers;
  for (const GlobalNode& node : cliques.items) numbers[node.id] = -1;
  for (Index node = 0; node < count_of(mesh.vertex_ids); ++node) {
    if (const auto found = numbers.find(mesh.vertex_ids[node]); found != numbers.end()) found->second = node;
  }
  Lists<Index> local{cliques.starts, {}};
  for (const GlobalNode& node : cliques.items) {
    Index& number = numbers[node.id];
    if (number < 0) {
      number = count_of(mesh.vertex_ids);
      add(node);
    }
    local.items.push_back(number);
  }
  return local;
}

}  // namespace

Array<int> owners_of(const DofMap& dofs) {
  Array<int> owners(dofs.mesh.points.size(), dofs.comm.rank());
  dofs.halo.update(owners);
  return owners;
}

Lists<Index> couple_nodes(DofMap& dofs, const Lists<GlobalNode>& cliques) {
  const Array<int> owners = owners_of(dofs);
  RankPart part{std::move(dofs.mesh), {owners.begin() + dofs.rows(), owners.end()}};
  const Lists<Index> local = local_cliques(part.mesh, cliques, [&](const GlobalNode& node) {
    part.mesh.vertex_ids.push_back(node.id);
    part.mesh.points.push_back(node.position);
    part.ghost_owners.push_back(node.owner);
  });
  dofs = number_nodes(dofs.comm, std::move(part), true, local);
  return local_cliques(dofs.mesh, cliques, [](const GlobalNode& /*node*/) {});
}

DofMap number_nodes(const Comm& comm, RankPart part, bool rcm, const Lists<Index>& cliques) {
  mesh::Mesh& mesh = part.mesh;
  const Lists<Index> graph = with_cliques(mesh::vertex_graph(mesh), cliques);
  auto [tiling, order] = split_over_threads(mesh, graph, rcm);
  const SortedGhosts ghosts = sort_ghosts(comm, part, order);
  for (const Index ghost : ghosts.order) order.push_back(mesh.owned + ghost);
  mesh::renumber_vertices(mesh, order);

  DofMap dofs(comm);
  dofs.pattern = make_pattern(graph, order, tiling);
  dofs.tiling = std::move(tiling);
  dofs.mesh = std::move(mesh);
  dofs.connect(ghosts.owners, ghosts.places);
  return dofs;
}

}  // namespace weft::partition
