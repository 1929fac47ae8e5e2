#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "base/comm.hpp"
#include "base/sort.hpp"
#include "mesh/block.hpp"

namespace weft {

// METIS never sees the mesh. It splits a graph of clusters, which are short stretches of a Hilbert curve
// through the vertices, so its time and memory grow with the number of parts and not with the mesh.

/// How many vertices to put in a cluster.
GlobalIndex cluster_size(GlobalIndex vertices, int parts);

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
Array<Link> find_links(std::span<const Block<Vertex>> cells, Index clusters, ClusterOf&& cluster_of) {
  constexpr Index batch = 1 << 16;  // Merging as it goes keeps the links of a large mesh out of memory.
  std::vector<Array<Link>> of_thread(thread_count());
  for (const Block<Vertex>& block : cells) {
    parallel_ranges(block.size(), [&](int thread, Index begin, Index end) {
      Array<Link> links = std::move(of_thread[thread]);
      std::size_t merged = links.size();
      std::vector<GlobalIndex> corners(clusters, 0);
      for (Index cell = begin; cell < end; ++cell) {
        std::array<Index, max_corners> met{};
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
  Array<Link> all;
  for (const Array<Link>& links : of_thread) all.insert(all.end(), links.begin(), links.end());
  return merged_links(all, clusters);
}

/// The part of each cluster, from METIS: work in proportion to the parts' weights, and few shared cells.
/// Parts may be empty.
std::vector<int> split_clusters(std::span<const Link> links, Index clusters, std::span<const double> weights);

inline std::vector<int> split_clusters(std::span<const Link> links, Index clusters, int parts) {
  return split_clusters(links, clusters, std::vector(parts, 1.0));
}

}  // namespace weft
