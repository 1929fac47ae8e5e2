#pragma once

#include "partition/clusters.hpp"
#include "partition/halo.hpp"

namespace weft::partition {

/// A weighted graph whose nodes are dealt out evenly to the ranks, in order. A rank numbers its own nodes
/// from 0, and then its ghosts.
struct ClusterGraph {
  /// Any rank may give any link, and those that join the same nodes add up. Collective.
  ClusterGraph(const Comm& ranks, Index nodes, std::span<const Link> links);

  struct Edge {
    Index to;
    GlobalIndex weight;
  };

  Comm comm;
  Index total;
  Array<Index> ids;            ///< of the own nodes and the ghosts, among all
  Array<GlobalIndex> weights;  ///< of the own nodes
  Lists<Edge> edges;           ///< likewise
  Halo halo;

  Index owned() const { return edges.size(); }

  /// Fetches the values of some nodes from their owners. Collective.
  Lookup lookup(std::span<const Index> wanted) const {
    return {comm, static_cast<std::size_t>(owned()), Array<GlobalIndex>(wanted.begin(), wanted.end())};
  }

  /// This rank's share of the links, with each node under a new number. Links to a negative one are left out,
  /// and so are those between nodes that merge.
  Array<Link> links(std::span<const Index> numbers) const;
};

/// As if drawn at random between 0 and 1, but the same on any rank.
inline double hashed_random(Index id, Index draw) {
  const std::uint64_t mixed = (id + (std::uint64_t{1} << 32) * draw + 1) * 0x9e3779b97f4a7c15;
  return static_cast<double>((mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9 >> 11) * 0x1p-53;
}

}  // namespace weft::partition
