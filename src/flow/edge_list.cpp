#include "flow/edge_list.hpp"

#include <algorithm>

namespace weft::flow {

// Arrays a multiple of 4 KB apart would compete for the same sets of the cache, so the stride is not.
EdgeList::EdgeList(const Dual& dual, std::span<const Edge> edges)
    : size_(count_of(edges)),
      stride_((edges.size() + padding + 1023) / 1024 * 1024 + 80),
      ends_(2 * stride_),
      areas_(3 * stride_) {
  for (Index i = 0; i < size_ + padding && size_ > 0; ++i) {
    const auto [start, end, place] = edges[std::min(i, size_ - 1)];
    ends_[i] = start;
    ends_[stride_ + i] = end;
    for (int axis = 0; axis < 3; ++axis) areas_[axis * stride_ + i] = dual.areas[place][axis];
  }
}

OwnedEdges::OwnedEdges(const Dual& dual, Index first_row, Index last_vertex)
    : first(first_row), last(last_vertex) {
  const Lists<Index>& columns = dual.pattern().diagonal;
  Array<Edge> inside;
  Array<Edge> leaving;
  for (Index row = first; row < last; ++row) {
    for (Index place = columns.starts[row]; place < columns.starts[row + 1]; ++place) {
      const Edge edge{row, columns.items[place], static_cast<std::size_t>(place)};
      if (edge.to < first || edge.to >= last) {
        leaving.push_back(edge);
      } else if (edge.to > row) {
        inside.push_back(edge);
      }
    }
  }
  whole = {dual, inside};
  cut = {dual, leaving};
}

EdgeList halo_edges(const Dual& dual, Index first, Index last) {
  const partition::Pattern& pattern = dual.pattern();
  Array<Edge> edges;
  for (Index row = first; row < last; ++row) {
    for (Index k = pattern.off_diagonal.starts[row]; k < pattern.off_diagonal.starts[row + 1]; ++k)
      edges.push_back({row, pattern.off_diagonal.items[k], pattern.diagonal.items.size() + k});
  }
  return {dual, edges};
}

}  // namespace weft::flow
