#include "base/sort.hpp"

#include <omp.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>

namespace weft::inline base {
namespace {

struct Item {
  std::uint64_t key;
  Index position;
};

constexpr int widest_digit = 11;
constexpr std::size_t insertion_limit = 24;

/// The leading bits in which `count` keys between `low` and `high` differ.
struct Digit {
  Digit(std::uint64_t low, std::uint64_t high, std::size_t count) : base(low) {
    const int width = std::min(widest_digit, static_cast<int>(std::bit_width(count)));
    shift = std::max(0, static_cast<int>(std::bit_width(high - low)) - width);
    values = (*this)(high) + 1;
  }
  std::size_t operator()(std::uint64_t key) const { return (key - base) >> shift; }

  std::uint64_t base;
  int shift;
  std::size_t values;
};

void insertion_sort(std::span<Item> items) {
  for (std::size_t i = 1; i < items.size(); ++i) {
    const Item item = items[i];
    std::size_t place = i;
    for (; place > 0 && items[place - 1].key > item.key; --place) items[place] = items[place - 1];
    items[place] = item;
  }
}

void radix_sort(std::span<Item> items, Array<Item>& scratch) {
  if (items.size() <= insertion_limit) return insertion_sort(items);
  const auto [low, high] = std::ranges::minmax(items, {}, &Item::key);
  if (low.key == high.key) return;

  const Digit digit(low.key, high.key, items.size());
  std::vector<Index> ends(digit.values + 1, 0);
  for (const Item& item : items) ++ends[digit(item.key) + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  scratch.assign(items.begin(), items.end());
  for (const Item& item : scratch) items[ends[digit(item.key)]++] = item;

  // Small buckets are left to one pass of insertion, which has far fewer branches to miss.
  for (std::size_t bucket = 0, begin = 0; bucket < digit.values; begin = ends[bucket++]) {
    if (ends[bucket] - begin > insertion_limit)
      radix_sort(items.subspan(begin, ends[bucket] - begin), scratch);
  }
  insertion_sort(items);
}

}  // namespace

// The first digit is dealt out through memory; its buckets are then sorted in cache.
Array<Index> sort_keys(Array<std::uint64_t>& keys) {
  Array<Index> order(keys.size());
  if (keys.empty()) return order;
  std::uint64_t low = keys[0];
  std::uint64_t high = keys[0];
#pragma omp parallel for reduction(min : low) reduction(max : high) if (keys.size() >= least_shared)
  for (const std::uint64_t key : keys) {
    low = std::min(low, key);
    high = std::max(high, key);
  }
  const Digit digit(low, high, keys.size());
  Array<Item> items(keys.size());
  const Array<Index> starts = counting_sort(
      count_of(keys), static_cast<Index>(digit.values),
      [&](Index i, auto&& put) { put(digit(keys[i]), Item{keys[i], i}); }, items);

  std::vector<Array<Item>> scratch(omp_get_max_threads());
  parallel_for_each(static_cast<Index>(digit.values), [&](Index bucket) {
    radix_sort({items.data() + starts[bucket], items.data() + starts[bucket + 1]},
               scratch[omp_get_thread_num()]);
    for (Index i = starts[bucket]; i < starts[bucket + 1]; ++i) {
      keys[i] = items[i].key;
      order[i] = items[i].position;
    }
  });
  return order;
}

Distinct::Distinct(std::span<const Index> list) : places(list.size()) {
  Array<std::uint64_t> keys(list.begin(), list.end());
  const Array<Index> order = sort_keys(keys);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (i == 0 || keys[i] != keys[i - 1]) values.push_back(static_cast<Index>(keys[i]));
    places[order[i]] = count_of(values) - 1;
  }
}

Array<Index> inverted(const Array<Index>& order) {
  Array<Index> places(order.size());
#pragma omp parallel for
  for (Index i = 0; i < count_of(order); ++i) places[order[i]] = i;
  return places;
}

}  // namespace weft::inline base
