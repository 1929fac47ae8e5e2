#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "base/channel.hpp"

namespace weft::inline base {

/// A view of an MPI communicator whose collective calls cannot be left waiting for a rank that has thrown.
/// Each is a meeting, or begins with one; a rank that throws meets the others there, from `agree`.
class Comm {
 public:
  explicit Comm(MPI_Comm handle);

  MPI_Comm handle() const { return handle_; }
  Channel& channel() const { return *channel_; }
  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_root() const { return rank_ == 0; }

  /// Waits for all ranks, and throws another rank's error if it has one. Call it before entering a library
  /// that communicates.
  void sync() const;

  template <class T>
  T sum(T value) const {
    return reduced(value, MPI_SUM);
  }
  template <class T>
  T min(T value) const {
    return reduced(value, MPI_MIN);
  }
  template <class T>
  T max(T value) const {
    return reduced(value, MPI_MAX);
  }
  bool any(bool value) const { return max(static_cast<int>(value)) != 0; }

  /// Combines equally long arrays entry by entry, in place.
  template <class Range, class T = typename Range::value_type>
  void reduce(Range& values, MPI_Op operation) const {
    if (values.size() > Meeting::capacity) {
      sync();
      MPI_Allreduce(MPI_IN_PLACE, values.data(), count_of(values), type_of<T>(), operation, handle_);
      return;
    }
    Meeting meeting{.operation = operation_of(operation),
                    .is_real = std::is_same_v<T, double>,
                    .count = static_cast<std::uint8_t>(values.size())};
    for (std::size_t i = 0; i < values.size(); ++i) meeting.set(i, values[i]);
    channel_->meet(meeting);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = meeting.get<T>(i);
  }

  /// The sum of `count` over the lower ranks.
  GlobalIndex offset(GlobalIndex count) const { return offsets({count})[0]; }
  std::vector<GlobalIndex> offsets(std::vector<GlobalIndex> counts) const;

  /// All ranks' values, in rank order, on every rank.
  template <class Range, class T = typename Range::value_type>
  std::vector<T> all_gather(const Range& values) const {
    return gathered<T>(values, true);
  }

  /// All ranks' values, in rank order, on the root; nothing elsewhere.
  template <class Range, class T = typename Range::value_type>
  std::vector<T> gather(const Range& values) const {
    return gathered<T>(values, false);
  }

  /// Replaces a vector or string of plain values by the root's.
  template <class Range>
  void broadcast(Range& values) const {
    values.resize(max(is_root() ? static_cast<GlobalIndex>(values.size()) : 0));
    broadcast_items(values.data(), values.size(), sizeof(typename Range::value_type));
  }

 private:
  template <class T>
  static MPI_Datatype type_of() {
    static_assert(std::is_same_v<T, double> || std::is_same_v<T, Index> || std::is_same_v<T, GlobalIndex>);
    if constexpr (std::is_same_v<T, double>) return MPI_DOUBLE;
    return sizeof(T) == sizeof(Index) ? MPI_INT32_T : MPI_INT64_T;
  }

  template <class T>
  T reduced(T value, MPI_Op operation) const {
    std::span<T> one(&value, 1);
    reduce(one, operation);
    return value;
  }

  template <class T>
  std::vector<T> gathered(std::span<const T> values, bool everywhere) const {
    static_assert(std::is_trivially_copyable_v<T>);
    const std::vector<int> starts = starts_of(values.size());
    std::vector<T> all(everywhere || is_root() ? starts.back() : 0);
    gather_items(values.data(), all.data(), starts, sizeof(T), everywhere);
    return all;
  }

  static Meeting::Operation operation_of(MPI_Op operation);
  std::vector<int> starts_of(std::size_t count) const;
  void gather_items(const void* mine, void* all, const std::vector<int>& starts, std::size_t item_bytes,
                    bool everywhere) const;
  void broadcast_items(void* items, std::size_t count, std::size_t item_bytes) const;

  MPI_Comm handle_;
  Channel* channel_;
  int rank_ = 0;
  int size_ = 1;
};

/// Runs `work` on all ranks. If it throws on any of them, all throw the same `Error`, the lowest rank's.
void agree(const Comm& comm, const std::function<void()>& work);

/// Some of a communicator's ranks. Making one is collective. Work on it that may throw needs an `agree` of
/// its own.
class Subgroup {
 public:
  /// Those that give the same `colour`.
  Subgroup(const Comm& comm, int colour);
  ~Subgroup() { MPI_Comm_free(&handle_); }
  Subgroup(const Subgroup&) = delete;
  Subgroup& operator=(const Subgroup&) = delete;

  Comm comm() const { return Comm(handle_); }

 protected:
  explicit Subgroup(MPI_Comm handle) : handle_(handle) {}

 private:
  MPI_Comm handle_{};
};

/// An MPI datatype of so many bytes, so that messages count items and not bytes.
class ItemType {
 public:
  explicit ItemType(std::size_t bytes);
  ~ItemType() { MPI_Type_free(&type_); }
  ItemType(const ItemType&) = delete;
  ItemType& operator=(const ItemType&) = delete;

  MPI_Datatype get() const { return type_; }

 private:
  MPI_Datatype type_{};
};

/// A count as an `Index`. Refuses one that a single rank cannot hold; `what` names the things counted.
Index checked_count(std::size_t count, const char* what);

/// The sum of all ranks' terms, with the same bits however they are spread and ordered. Collective.
double reproducible_sum(const Comm& comm, std::span<const double> terms);

/// Items `first` to `first + count - 1` of a longer list.
struct Share {
  GlobalIndex first = 0;
  GlobalIndex count = 0;
};

/// This rank's share when `total` items are dealt out evenly and in order.
Share even_share(const Comm& comm, GlobalIndex total);

/// The rank whose even share holds item `index`.
inline int even_holder(const Comm& comm, GlobalIndex total, GlobalIndex index) {
  return static_cast<int>(index / ((total + comm.size() - 1) / comm.size()));
}

}  // namespace weft::inline base
