#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "base/comm.hpp"
#include "base/sort.hpp"
#include "mesh/block.hpp"

namespace weft::partition {

// The partitioner never sees the mesh. It splits a graph of clusters, which are short stretches of a Hilbert
// curve through the vertices, so its time and memory do not grow with the mesh.

/// How many clusters to give each part. Finer ones give smoother cuts, and cost more time. A cut
/// between ranks costs messages in every iteration; one between threads, only a few cells in each assembly.
inline constexpr GlobalIndex clusters_per_rank = 8192;
inline constexpr GlobalIndex clusters_per_thread = 1024;

/// How many vertices to put in a cluster.
GlobalIndex cluster_size(GlobalIndex vertices, int parts, GlobalIndex clusters_per_part);

/// The cells that two clusters share or, from a cluster to itself, the cell corners in it.
struct Link {
  Index from, to;
  GlobalIndex weight;
};

/// Adds up the links that join the same clusters. The result is in order of `from`.
Array<Link> merged_links(std::span<const Link> links, Index clusters);

/// The links that `cells` make, each from its lower cluster. `cluster_of(vertex)` is negative for a vertex
/// that is not being partitioned.
template <class Vertex, class ClusterOf>
Array<Link> find_links(std::span<const mesh::Block<Vertex>> cells, Index clusters, ClusterOf&& cluster_of) {
  constexpr Index batch = 1 << 16;  // Merging as it goes keeps the links of a large mesh out of memory.
  std::vector<Array<Link>> of_thread(thread_count());
  for (const mesh::Block<Vertex>& block : cells) {
    parallel_ranges(block.size(), [&](int thread, Index begin, Index end) {
      Array<Link> links = std::move(of_thread[thread]);
      std::size_t merged = links.size();
      std::vector<GlobalIndex> corners(clusters, 0);
      for (Index cell = begin; cell < end; ++cell) {
        std::array<Index, max_nodes> met;
        int count = 0;
        for (const Vertex vertex : block[cell]) {
          const Index cluster = cluster_of(vertex);
          if (cluster < 0) continue;
          ++corners[cluster];
          if (std::find(met.begin(), met.begin() + count, cluster) != met.begin() + count) continue;
          for (int i = 0; i < count; ++i)
            links.push_back({std::min(met[i], cluster), std::max(met[i], cluster), 1});
          met[count++] = cluster;
        }
        if (links.size() > 2 * merged + batch + clusters)
          merged = (links = merged_links(links, clusters)).size();
      }
      for (Index cluster = 0; cluster < clusters; ++cluster) {
        if (corners[cluster] > 0) links.push_back({cluster, cluster, corners[cluster]});
      }
      of_thread[thread] = merged_links(links, clusters);
    });
  }
  return merged_links(concatenated(std::move(of_thread)), clusters);
}

/// The cells that each part would compute. `part_of(vertex)` is negative for a vertex that is not being
/// partitioned.
template <class Vertex, class PartOf>
std::vector<double> cells_by_part(std::span<const mesh::Block<Vertex>> cells, int parts, PartOf&& part_of) {
  std::vector<std::vector<double>> of_thread(thread_count());
  for (const mesh::Block<Vertex>& block : cells) {
    parallel_ranges(block.size(), [&](int thread, Index begin, Index end) {
      std::vector<double> counts = std::move(of_thread[thread]);
      counts.resize(parts);
      std::vector<Index> last_cell(parts, -1);
      for (Index cell = begin; cell < end; ++cell) {
        for (const Vertex vertex : block[cell]) {
          const int part = part_of(vertex);
          if (part >= 0 && std::exchange(last_cell[part], cell) != cell) ++counts[part];
        }
      }
      of_thread[thread] = std::move(counts);
    });
  }
  std::vector<double> all(parts, 0.0);
  for (const std::vector<double>& counts : of_thread)
    std::ranges::transform(counts, all, all.begin(), std::plus{});
  return all;
}

}  // namespace weft::partition
