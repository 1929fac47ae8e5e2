#include "partition/clusters.hpp"

namespace weft::partition {

GlobalIndex cluster_size(GlobalIndex vertices, int parts, GlobalIndex clusters_per_part) {
  constexpr GlobalIndex most_clusters = GlobalIndex{1} << 30;
  return 1 + vertices / std::min(most_clusters, clusters_per_part * std::max(parts, 8));
}

Array<Link> merged_links(std::span<const Link> links, Index clusters) {
  const Lists<Link> by_source = bucket_sort<Link>(count_of(links), clusters,
                                                  [&](Index i, auto&& put) { put(links[i].from, links[i]); });
  Array<Link> merged;
  std::vector<Index> place_of(clusters, -1);
  for (Index from = 0; from < clusters; ++from) {
    const Index first = count_of(merged);
    for (const Link& link : by_source[from]) {
      if (place_of[link.to] < first) {
        place_of[link.to] = count_of(merged);
        merged.push_back({from, link.to, 0});
      }
      merged[place_of[link.to]].weight += link.weight;
    }
  }
  return merged;
}

}  // namespace weft::partition
