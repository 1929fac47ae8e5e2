#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "base/parallel.hpp"

namespace weft::inline base {

/// Consecutive items of a buffer that go to, or come from, one rank.
struct Message {
  int rank;
  Index first, count;
};
using Messages = std::vector<Message>;

inline std::size_t items_in(const Messages& messages) {
  return messages.empty() ? 0 : messages.back().first + messages.back().count;
}

/// Sends parts of one buffer and receives parts of another, while the caller goes on. Every rank must make
/// one, but each waits only for its neighbours.
class Exchange {
 public:
  /// It keeps what it sends, since an error may end it before that has gone.
  Exchange(const Comm& comm, Array<char> outgoing, const Messages& sends, void* to, const Messages& receives,
           std::size_t item_bytes)
      : Exchange(comm, outgoing.data(), outgoing, sends, to, receives, item_bytes) {}
  ~Exchange() { finish(); }
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;

  /// Throws the error of a rank that has failed.
  void wait();

 private:
  friend void exchange(const Comm& comm, const void* from, const Messages& sends, void* to,
                       const Messages& receives, std::size_t item_bytes);

  Exchange(const Comm& comm, const void* from, Array<char>& kept, const Messages& sends, void* to,
           const Messages& receives, std::size_t item_bytes);
  bool finish();

  Comm comm_;
  int failures_;  ///< of the channel, when it began
  std::optional<Channel::Ticket> ticket_;
};

/// The same, with the wait.
inline void exchange(const Comm& comm, const void* from, const Messages& sends, void* to,
                     const Messages& receives, std::size_t item_bytes) {
  Array<char> nothing;
  Exchange(comm, from, nothing, sends, to, receives, item_bytes).wait();
}

/// Takes the rows of a table to other ranks, and answers back. Rows arrive in order of sender and, from each
/// sender, in its own order. Making one takes an all-to-all, so that belongs in set-up; using it
/// takes only messages between the ranks that share rows.
class Router {
 public:
  /// Row `rows[i]` goes to `ranks[i]`. A row may go to several ranks or none.
  Router(const Comm& comm, std::span<const Index> rows, std::span<const int> ranks);
  /// Row `i` goes to `ranks[i]`.
  Router(const Comm& comm, std::span<const int> ranks) : Router(comm, {}, ranks) {}

  /// The rows that come to this rank. `table` is [row][width].
  template <class Range, class T = typename Range::value_type>
  Array<T> send(const Range& table, std::size_t width = 1) const {
    Array<T> packed(rows_.size() * width);
    parallel_for(rows_.size(),
                 [&](std::size_t i) { std::copy_n(&table[rows_[i] * width], width, &packed[i * width]); });
    if (comm_.size() == 1) return packed;
    Array<T> received(items_in(in_) * width);
    exchange(comm_, packed.data(), out_, received.data(), in_, sizeof(T) * width);
    return received;
  }

  /// Returns one answer for each row that came; the result has one for each row that went, in row order.
  /// Only for routers that send every row once.
  template <class T>
  Array<T> reply(const Array<T>& answers) const {
    Array<T> returned(rows_.size());
    exchange(comm_, answers.data(), in_, returned.data(), out_, sizeof(T));
    Array<T> ordered(rows_.size());
    parallel_for(rows_.size(), [&](std::size_t i) { ordered[rows_[i]] = returned[i]; });
    return ordered;
  }

  /// The rows that go to, and come from, each partner.
  const Messages& outgoing() const { return out_; }
  const Messages& incoming() const { return in_; }

 private:
  Comm comm_;
  Array<Index> rows_;  ///< in order of destination
  Messages out_, in_;
};

/// The first half of a sample sort: a rank for each key, such that the ranks get runs of keys in rising
/// order. More `samples` for each rank make those more equal. Collective.
Array<int> sorting_ranks(const Comm& comm, std::span<const std::uint64_t> keys, GlobalIndex samples);

/// Looks up entries of a list that the ranks hold in consecutive pieces.
class Lookup {
 public:
  /// This rank holds `held` entries and wants those at the positions `wanted` of the whole list.
  Lookup(const Comm& comm, std::size_t held, std::span<const GlobalIndex> wanted);

  /// The wanted entries, given this rank's piece.
  template <class T>
  Array<T> operator()(const Array<T>& piece) const {
    Array<T> answers = tabulated(asked_.size(), [&](std::size_t i) { return piece[asked_[i]]; });
    if (!router_) return answers;
    return router_->reply(answers);
  }

  /// The other way: each wanted entry becomes the largest of itself and the values that ranks give for it.
  template <class T>
  void raise(const Array<T>& values, Array<T>& piece) const {
    const Array<T> given = router_ ? router_->send(values) : copied(values);
    for (std::size_t i = 0; i < asked_.size(); ++i) piece[asked_[i]] = std::max(piece[asked_[i]], given[i]);
  }

 private:
  std::optional<Router> router_;  ///< not needed on one rank
  Array<GlobalIndex> asked_;      ///< the positions in this rank's piece that some rank wants
};

}  // namespace weft::inline base
