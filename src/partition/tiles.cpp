#include "partition/tiles.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "mesh/curves.hpp"
#include "mesh/graph.hpp"
#include "partition/cut_refinement.hpp"
#include "partition/metis.hpp"

namespace weft::partition {
namespace {

/// The matrix entries to aim for in a tile, a compromise: larger tiles share fewer cells, but their
/// buffers leave the second-level cache.
constexpr GlobalIndex tile_entries(int order) { return order == 1 ? 44000 : 54000; }

/// As `find_links`, but counting the edges that clusters share. That is faster where each is a run of
/// vertices.
Array<Link> links_of_runs(const mesh::Mesh& mesh, const Lists<Index>& graph, const Array<Index>& cluster_of,
                          Index size, Index clusters) {
  std::vector<Array<Link>> links(thread_count());
  parallel_ranges(clusters, [&](int thread, Index begin, Index end) {
    // The last count is that of the ghosts.
    std::vector<Index> counts(clusters + 1, 0);
    Array<Index> met(clusters + 2);
    Array<Link> found;
    for (Index from = begin; from < end; ++from) {
      std::size_t distinct = 0;
      for (Index k = graph.starts[from * size];
           k < graph.starts[from * size + std::min(size, mesh.owned - from * size)]; ++k) {
        met[distinct] = cluster_of[graph.items[k]];
        distinct += counts[met[distinct]]++ == 0 ? 1 : 0;
      }
      for (const Index to : std::span(met).first(distinct)) {
        if (const Index count = std::exchange(counts[to], 0); to > from && to < clusters)
          found.push_back({from, to, count});
      }
    }
    for (const mesh::Block<Index>& block : mesh.cells()) {
      const auto [first, last] = piece_of(block.size(), thread, count_of(links));
      for (std::size_t k = std::size_t{1} * first * block.nodes(); k < std::size_t{1} * last * block.nodes();
           ++k)
        ++counts[cluster_of[block.vertices[k]]];
    }
    for (Index cluster = 0; cluster < clusters; ++cluster) {
      if (counts[cluster] > 0) found.push_back({cluster, cluster, counts[cluster]});
    }
    links[thread] = std::move(found);
  });
  return concatenated(std::move(links));
}

Lists<Index> vertices_by_thread(const mesh::Mesh& mesh, const Lists<Index>& graph) {
  const int threads = thread_count();
  if (threads == 1) return {{0, mesh.owned}, tabulated(mesh.owned, [](Index vertex) { return vertex; })};
  const auto size = static_cast<Index>(cluster_size(mesh.owned, threads, clusters_per_thread));
  const Index clusters = (mesh.owned + size - 1) / size;
  const Array<Index> cluster_of = tabulated(
      count_of(mesh.points), [&](Index vertex) { return vertex < mesh.owned ? vertex / size : clusters; });
  const Array<Link> links = links_of_runs(mesh, graph, cluster_of, size, clusters);
  const ClusterGraph of_clusters(Comm(MPI_COMM_SELF), clusters, links);
  const std::vector sizes(threads, 1.0);
  Array<int> parts = copied(split_by_metis(of_clusters, sizes));
  const auto part_of = [&](Index vertex) { return vertex < mesh.owned ? parts[cluster_of[vertex]] : -1; };
  if (threads > 2) even_out(of_clusters, sizes, parts, cells_by_part(mesh.cells(), threads, part_of));
  return bucket_sort<Index>(mesh.owned, threads,
                            [&](Index vertex, auto&& put) { put(parts[cluster_of[vertex]], vertex); });
}

/// Cuts one thread's vertices into tiles.
class Cutter {
 public:
  Cutter(const mesh::Mesh& mesh, const Lists<Index>& graph)
      : mesh_(mesh), graph_(graph), inside_(mesh.points.size(), 0) {}

  std::vector<std::span<Index>> cut(std::span<Index> vertices) {
    const GlobalIndex each = tile_entries(mesh_.order());
    bisect(vertices, static_cast<Index>((entries_of(vertices) + each - 1) / each));
    return std::move(tiles_);
  }

 private:
  struct Placed {
    double at;
    Index vertex;
  };

  GlobalIndex entries_of(std::span<const Index> vertices) const {
    GlobalIndex entries = 0;
    for (const Index vertex : vertices) entries += graph_.length(vertex);
    return entries;
  }

  bool fits(std::span<const Index> vertices) {
    for (const Index vertex : vertices) inside_[vertex] = 1;
    GlobalIndex inner = 0;  // entries with both ends in the tile
    for (const Index vertex : vertices) {
      for (const Index other : graph_[vertex]) inner += inside_[other];
    }
    for (const Index vertex : vertices) inside_[vertex] = 0;
    return entries_of(vertices) - (inner - count_of(vertices)) / 2 <= tile_capacity;
  }

  void bisect(std::span<Index> vertices, Index tiles) {
    if (vertices.empty()) return;
    if (tiles == 1 && fits(vertices)) return tiles_.push_back(vertices);
    if (vertices.size() == 1) {
      throw InputError("{}: the vertex at {} has {} neighbours; the limit is {}.", mesh_.name,
                       position_text(mesh_.points[vertices[0]], mesh_.dimension),
                       graph_.length(vertices[0]) - 1, tile_capacity - 1);
    }
    tiles = std::clamp(tiles, 2, count_of(vertices));
    const auto middle = static_cast<Index>(vertices.size() * (tiles / 2) / tiles);
    const int axis = longest_axis(vertices);
    placed_.resize(vertices.size());
    std::ranges::transform(vertices, placed_.begin(),
                           [&](Index vertex) { return Placed{mesh_.points[vertex][axis], vertex}; });
    std::ranges::nth_element(placed_, placed_.begin() + middle, {}, &Placed::at);
    std::ranges::transform(placed_, vertices.begin(), &Placed::vertex);
    bisect(vertices.first(middle), tiles / 2);
    bisect(vertices.subspan(middle), tiles - tiles / 2);
  }

  /// Longest in edges, not in metres: the cells of a boundary layer may be a thousand times longer than high.
  int longest_axis(std::span<const Index> vertices) const {
    mesh::Bounds box{mesh_.points[vertices[0]], mesh_.points[vertices[0]]};
    Point spacing{};
    for (std::size_t i = 0; i < vertices.size(); i += 1 + vertices.size() / 256) {
      const Point& point = mesh_.points[vertices[i]];
      box.include(point);
      for (const Index other : graph_[vertices[i]]) {
        for (int d = 0; d < 3; ++d) spacing[d] += std::abs(mesh_.points[other][d] - point[d]);
      }
    }
    const auto edges = [&](int d) { return spacing[d] > 0 ? (box.high[d] - box.low[d]) / spacing[d] : 0; };
    return std::ranges::max({0, 1, 2}, {}, edges);
  }

  const mesh::Mesh& mesh_;
  const Lists<Index>& graph_;
  Array<std::uint8_t> inside_;
  Array<Placed> placed_;
  std::vector<std::span<Index>> tiles_;
};

/// Puts nodes on the Morton curve that the cells follow, so that assembly goes through its sums in order.
void follow_cells(const mesh::Mesh& mesh, std::span<Index> nodes) {
  const mesh::Lattice lattice(mesh.bounds);
  Array<std::uint64_t> keys(nodes.size());
  std::ranges::transform(nodes, keys.begin(), [&](Index node) {
    return mesh::Lattice::morton_key(lattice.steps(mesh.points[node]));
  });
  std::ranges::copy(permuted(Array<Index>(nodes.begin(), nodes.end()), sort_keys(keys)), nodes.begin());
}

}  // namespace

TiledOrder split_over_threads(const mesh::Mesh& mesh, const Lists<Index>& graph, bool rcm) {
  Lists<Index> vertices = vertices_by_thread(mesh, graph);
  std::vector<std::vector<std::span<Index>>> tiles(vertices.size());
  parallel_for_each(vertices.size(),
                    [&](int thread) { tiles[thread] = Cutter(mesh, graph).cut(vertices[thread]); });

  Tiling tiling;
  for (const std::vector<std::span<Index>>& of_thread : tiles) {
    for (const std::span<Index> tile : of_thread) {
      tiling.first_row.push_back(tiling.first_row.back() + count_of(tile));
    }
    tiling.first_tile.push_back(tiling.tiles());
  }

  Array<Index> tile_of = filled(mesh.points.size(), -1);
  parallel_for_each(vertices.size(), [&](int thread) {
    for (Index number = tiling.first_tile[thread]; const std::span<Index> tile : tiles[thread]) {
      for (const Index vertex : tile) tile_of[vertex] = number;
      ++number;
    }
  });

  Array<std::uint8_t> visited = filled<std::uint8_t>(mesh.owned, 0);
  parallel_for_each(vertices.size(), [&](int thread) {
    for (const std::span<Index> tile : tiles[thread]) {
      if (mesh.order() == 2) {
        follow_cells(mesh, tile);
      } else if (rcm) {
        mesh::reverse_cuthill_mckee(graph, tile_of, tile, visited);
      } else {
        std::ranges::sort(tile, {}, [&](Index vertex) { return mesh.vertex_ids[vertex]; });
      }
    }
  });
  return {std::move(tiling), std::move(vertices.items)};
}

}  // namespace weft::partition
