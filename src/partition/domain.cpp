#include "partition/domain.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "base/router.hpp"
#include "mesh/faces.hpp"
#include "mesh/graph.hpp"
#include "mesh/ordering.hpp"
#include "partition/ranks.hpp"

namespace weft {
namespace {

/// Refuses coordinates that products of lengths would overflow, and puts a 2D mesh at z = 0.
void check_extent(const Comm& comm, MeshSlice& slice) {
  const Bounds bounds = bounds_of(comm, slice.points);
  if (!(bounds.extent() > 1e-30 && bounds.extent() < 1e30)) {
    throw InputError("{}: the mesh is {:g} across; it must be between 1e-30 and 1e30.", slice.name,
                     bounds.extent());
  }
  if (slice.dimension == 3) return;
  if (bounds.high[2] - bounds.low[2] > 1e-9 * bounds.extent()) {
    throw InputError(
        "{}: the mesh has only 2D cells, but z runs from {:g} to {:g}. A 2D mesh must lie in a plane of "
        "constant z; for a solid, mesh the volume too and put it in a physical group.",
        slice.name, bounds.low[2], bounds.high[2]);
  }
  for (Point& point : slice.points) point[2] = 0;
}

struct Ghosts {
  Array<Index> order;
  Array<int> owners;
  Array<Index> places;  ///< among the owners' vertices
};

/// Asks the owners for their new numbers, and sorts the ghosts by owner and then by those.
Ghosts sort_ghosts(const Comm& comm, const RankPart& part, const Array<Index>& owned_order) {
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

/// Writes distinct numbers in rising order. Short lists are sorted by counting, which needs no branches.
void write_sorted(std::span<Index> numbers, Index* sorted) {
  if (numbers.size() > 64) {
    std::ranges::sort(numbers);
    std::ranges::copy(numbers, sorted);
    return;
  }
  for (const Index number : numbers) {
    Index place = 0;
    for (const Index other : numbers) place += other < number ? 1 : 0;
    sorted[place] = number;
  }
}

Pattern make_pattern(const Lists<Index>& graph, const Array<Index>& order, const Tiling& tiling) {
  const Index owned = graph.size();
  const Array<Index> places = inverted(order);
  Pattern pattern;
  pattern.inner.starts.resize(owned + 1);
  pattern.outer.starts.resize(owned + 1);
#pragma omp parallel for
  for (Index old = 0; old < owned; ++old) {
    const auto inner =
        static_cast<Index>(std::ranges::count_if(graph[old], [&](Index column) { return column < owned; }));
    pattern.inner.starts[places[old] + 1] = inner;
    pattern.outer.starts[places[old] + 1] = graph.length(old) - inner;
  }
  for (Lists<Index>* lists : {&pattern.inner, &pattern.outer}) {
    std::partial_sum(lists->starts.begin(), lists->starts.end(), lists->starts.begin());
    lists->items.resize(lists->starts.back());
  }
  parallel_for_each(tiling.threads(), [&](int thread) {
    Array<Index> columns;
    Array<Index> sorted;
    for (Index row = tiling.thread_start(thread); row < tiling.thread_start(thread + 1); ++row) {
      columns.resize(graph.length(order[row]));
      sorted.resize(columns.size());
      std::ranges::transform(graph[order[row]], columns.begin(),
                             [&](Index column) { return places[column]; });
      write_sorted(columns, sorted.data());
      const auto ghosts = sorted.begin() + pattern.inner.length(row);
      std::copy(sorted.begin(), ghosts, pattern.inner[row].begin());
      std::copy(ghosts, sorted.end(), pattern.outer[row].begin());
    }
  });
  return pattern;
}

}  // namespace

Domain distribute(const Comm& comm, MeshSlice slice, bool rcm, double weight) {
  drop_unused_vertices(comm, slice);
  check_extent(comm, slice);
  Lineage lineage = std::move(slice.lineage);
  RankPart part = split_over_ranks(comm, std::move(slice), weight);
  Mesh& mesh = part.mesh;
  unify_labels(comm, mesh);  // Once sorted, labels keep their order whatever is added later.
  for (Block<Index>& block : mesh.cells()) {
    order_corners(mesh, block);
    order_elements(mesh, block);
  }
  find_facets(comm, mesh);

  const Lists<Index> graph = vertex_graph(mesh);
  auto [tiling, order] = split_over_threads(mesh, graph, rcm);
  const Ghosts ghosts = sort_ghosts(comm, part, order);
  for (const Index ghost : ghosts.order) order.push_back(mesh.owned + ghost);
  renumber_vertices(mesh, order);
  Pattern pattern = make_pattern(graph, order, tiling);

  const Halo halo(comm, mesh.owned, ghosts.owners, ghosts.places);
  Array<GlobalIndex> rows(mesh.points.size());
  std::iota(rows.begin(), rows.end(), comm.offset(mesh.owned));
  halo.update(rows);
  Array<GlobalIndex> ghost_rows(rows.begin() + mesh.owned, rows.end());
  const auto vertices = comm.sum<GlobalIndex>(mesh.owned);
  return {comm,     std::move(mesh),       std::move(tiling), halo, std::move(pattern),
          vertices, std::move(ghost_rows), std::move(lineage)};
}

Balance balance_of(const Domain& domain) {
  const Mesh& mesh = domain.mesh;
  const int threads = domain.tiling.threads();
  Array<int> thread_of(mesh.points.size(), threads);
  for (int thread = 0; thread < threads; ++thread) {
    std::fill(thread_of.begin() + domain.tiling.thread_start(thread),
              thread_of.begin() + domain.tiling.thread_start(thread + 1), thread);
  }
  std::vector<double> computed(threads + 1, 0.0);
  std::vector<std::vector<Index>> found(thread_count());
  for (const Block<Index>& block : mesh.cells()) {
    parallel_ranges(block.size(), [&](int piece, Index begin, Index end) {
      std::vector<Index> last_cell(threads + 1, -1);
      std::vector<Index> counts(threads + 1, 0);
      Index owned = 0;
      for (Index cell = begin; cell < end; ++cell) {
        owned += mesh.owns(block[cell]) ? 1 : 0;
        for (const Index vertex : block[cell]) {
          if (std::exchange(last_cell[thread_of[vertex]], cell) != cell) ++counts[thread_of[vertex]];
        }
      }
      counts.back() = owned;  // in place of the ghosts' count
      found[piece] = std::move(counts);
    });
    for (const std::vector<Index>& counts : found)
      std::ranges::transform(computed, counts, computed.begin(), std::plus{});
  }
  const double cells = computed.back();
  computed.pop_back();
  const double total = domain.comm.sum(std::accumulate(computed.begin(), computed.end(), 0.0));
  return {domain.comm.max(std::ranges::max(computed)) * threads * domain.comm.size() / total,
          total / domain.comm.sum(cells) - 1};
}

}  // namespace weft
