#pragma once

#include <span>

#include "base/router.hpp"

namespace weft::partition {

/// Copies values from owned vertices to their ghosts on other ranks, with messages between neighbours only.
class Halo {
 public:
  /// With no ghosts.
  explicit Halo(const Comm& comm) : comm_(comm) {}
  /// Ghost i is vertex `places[i]` of rank `owners[i]`, and the ghosts are in order of owner. Collective.
  Halo(const Comm& comm, Index owned, std::span<const int> owners, std::span<const Index> places);

  /// `values` has an item for each vertex, owned ones first. Collective.
  template <class Range>
  void update(Range& values) const {
    start(values).wait();
  }
  /// The same while the caller goes on, leaving the ghosts alone. Each vertex has `width` items.
  template <class Range>
  Exchange start(Range& values, std::size_t width = 1) const {
    return start_items(values.data(), width * sizeof(values[0]));
  }

  /// The other way: adds the ghosts' values to their owners'. Collective.
  void add_to_owners(std::span<double> values, std::size_t width = 1) const;

  /// The two halves of `update`, for values that are not on the host: the owned vertices that others want,
  /// and the exchange of their items, in that order, for the ghosts'.
  const Array<Index>& shared() const { return shared_; }
  void deliver(const void* outgoing, void* values, std::size_t item_bytes) const {
    exchange(comm_, outgoing, sends_, values, receives_, item_bytes);
  }
  /// The same into an array of the ghosts alone, while the caller goes on.
  Exchange start_delivery(Array<char> outgoing, void* ghosts, std::size_t item_bytes) const;

 private:
  Exchange start_items(void* values, std::size_t item_bytes) const;

  Comm comm_;
  Array<Index> shared_;  ///< the owned vertices to send, by destination
  Messages sends_, receives_;
};

}  // namespace weft::partition
