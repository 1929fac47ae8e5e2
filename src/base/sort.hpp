#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/array.hpp"
#include "base/comm.hpp"
#include "base/parallel.hpp"

namespace weft::inline base {

/// The positions of `keys` in rising order of key; equal keys keep their order. Linear in the number of keys.
/// On return the keys are sorted too.
Array<Index> sort_keys(Array<std::uint64_t>& keys);

/// The rows of `table`, which is [row][width], in the given order.
template <class T>
Array<T> permuted(const Array<T>& table, const Array<Index>& order, std::size_t width = 1) {
  Array<T> result(order.size() * width);
#pragma omp parallel for if (order.size() >= least_shared)
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (i + 32 < order.size()) __builtin_prefetch(&table[order[i + 32] * width]);
    for (std::size_t k = 0; k < width; ++k) result[i * width + k] = table[order[i] * width + k];
  }
  return result;
}

/// Where each item stands in `order`, which is a permutation.
Array<Index> inverted(const Array<Index>& order);

/// The different numbers in a list that has no negative one.
struct Distinct {
  explicit Distinct(std::span<const Index> list);

  Array<Index> values;  ///< rising
  Array<Index> places;  ///< among those, of each number in the list
};

/// A threaded counting sort. `emit(i, put)` is called twice for each i below `count`, and calls
/// `put(bucket, value)` any number of times. The values end up in `values` by bucket, and in order of i
/// within each. Returns where the buckets start, and the end of the last.
template <class Value, class Emit>
Array<Index> counting_sort(Index count, Index buckets, Emit&& emit, Array<Value>& values) {
  // Each piece has counters of its own, so there are no more pieces than the work pays for.
  const int pieces = std::clamp(4 * std::min(count / std::max(buckets, 1), 1 << 20), 1, pieces_for(count));
  std::vector<Array<Index>> next(pieces);
  for_each_piece(count, pieces, [&](int piece, Index begin, Index end) {
    next[piece].assign(buckets, 0);
    Index* counts = next[piece].data();
    for (Index i = begin; i < end; ++i) emit(i, [counts](auto bucket, const Value&) { ++counts[bucket]; });
  });

  // A stretch of one array at a time: all of them at once would fall into the same sets of the cache.
  const auto for_each_counter = [&](auto&& visit) {
    for_each_piece(buckets, pieces_for(buckets), [&](int /*piece*/, Index begin, Index end) {
      for (constexpr Index stretch = 2048; begin < end; begin += stretch) {
        std::array<Index, stretch> sums{};
        for (Array<Index>& counts : next) {
          for (Index i = 0, length = std::min(stretch, end - begin); i < length; ++i)
            visit(begin + i, counts[begin + i], sums[i]);
        }
      }
    });
  };
  Array<Index> starts(buckets + 1);
  starts[0] = 0;
  for_each_counter(
      [ends = starts.data() + 1](Index bucket, Index counter, Index& sum) { ends[bucket] = sum += counter; });
  accumulate(starts, "list entries");
  for_each_counter([firsts = starts.data()](Index bucket, Index& counter, Index& sum) {
    sum += std::exchange(counter, firsts[bucket] + sum);
  });
  values.resize(starts.back());

  for_each_piece(count, pieces, [&](int piece, Index begin, Index end) {
    const auto put = [places = next[piece].data(), out = values.data()](auto bucket, const Value& value) {
      out[places[bucket]++] = value;
    };
    for (Index i = begin; i < end; ++i) emit(i, put);
  });
  return starts;
}

/// Lists of varying length, stored one after the other.
template <class T>
struct Lists {
  Array<Index> starts{0};  ///< [list], and the end of the last
  Array<T> items;

  Index size() const { return count_of(starts) - 1; }
  Index length(Index list) const { return starts[list + 1] - starts[list]; }
  std::span<const T> operator[](Index list) const {
    return {items.data() + starts[list], items.data() + starts[list + 1]};
  }
  std::span<T> operator[](Index list) {
    return {items.data() + starts[list], items.data() + starts[list + 1]};
  }

  /// Ends the list that was being appended to `items`.
  void close() { starts.push_back(checked_count(items.size(), "list entries")); }
};

/// The result of `counting_sort` as lists.
template <class T, class Emit>
Lists<T> bucket_sort(Index count, Index buckets, Emit&& emit) {
  Lists<T> lists;
  lists.starts = counting_sort(count, buckets, emit, lists.items);
  return lists;
}

}  // namespace weft::inline base
