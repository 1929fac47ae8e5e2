#pragma once

#include <algorithm>
#include <utility>

#include "base/parallel.hpp"

namespace weft::inline base {

/// Union-find. A set's root is its lowest member.
class DisjointSets {
 public:
  explicit DisjointSets(Index count) : parents_(tabulated(count, [](Index i) { return i; })) {}

  void join(Index a, Index b) {
    a = root(a);
    b = root(b);
    parents_[std::max(a, b)] = std::min(a, b);
  }

  Index root(Index member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

  /// The number of sets, and that of each member's, in order of their roots.
  std::pair<Index, Array<Index>> numbered() && {
    Index count = 0;
    for (Index i = 0; i < count_of(parents_); ++i)
      parents_[i] = parents_[i] == i ? count++ : parents_[parents_[i]];
    return {count, std::move(parents_)};
  }

 private:
  Array<Index> parents_;
};

}  // namespace weft::inline base
