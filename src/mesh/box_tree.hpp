#pragma once

#include <span>
#include <vector>

#include "mesh/mesh.hpp"

namespace weft::mesh {

/// A bounding volume hierarchy: finds among many boxes those near a place.
class BoxTree {
 public:
  BoxTree() = default;
  explicit BoxTree(std::span<const Bounds> boxes);

  /// Calls `visit(box)` for those that meet `region`, until it returns false.
  template <class Visit>
  void search(const Bounds& region, Visit&& visit) const {
    for (Index i = 0; i < count_of(nodes_);) {
      const Node& node = nodes_[i];
      const bool meets = node.bounds.meets(region);
      if (meets && node.box >= 0 && !visit(node.box)) return;
      i = meets ? i + 1 : node.end;
    }
  }

  /// Calls `distance(box)` for all that may hold the nearest thing to a point, and returns the least result.
  template <class Distance>
  double nearest(const Point& point, Distance&& distance) const {
    const auto gap = [&](Index i) { return length(nodes_[i].bounds.nearest_to(point) - point); };
    double least = HUGE_VAL;
    for (std::vector<Index> open(nodes_.empty() ? 0 : 1, 0); !open.empty();) {
      const Index i = open.back();
      open.pop_back();
      if (gap(i) > least) continue;
      if (nodes_[i].box >= 0) {
        least = std::min(least, distance(nodes_[i].box));
        continue;
      }
      const Index other = nodes_[i + 1].end;
      const bool other_first = gap(other) < gap(i + 1);
      open.insert(open.end(), {other_first ? i + 1 : other, other_first ? other : i + 1});
    }
    return least;
  }

 private:
  /// Each is followed by its two subtrees.
  struct Node {
    Bounds bounds;
    Index end;  ///< of those
    Index box;  ///< -1 unless it is a leaf
  };
  struct Item {
    Point centre;
    Index box;
  };

  void add(std::span<const Bounds> boxes, std::span<Item> items);

  Array<Node> nodes_;
};

/// For each of this rank's `boxes`, the ranks that have one of their `regions` meeting it. Collective.
struct Recipients {
  Recipients(const Comm& comm, std::span<const Bounds> boxes, std::span<const Bounds> regions);

  Array<Index> boxes;
  Array<int> ranks;
};

}  // namespace weft::mesh
