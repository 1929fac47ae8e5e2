#include "base/router.hpp"

#include <numeric>

namespace weft::inline base {
namespace {

Messages messages_for(const std::vector<int>& counts) {
  checked_count(std::accumulate(counts.begin(), counts.end(), std::size_t{0}), "rows of a message");
  Messages messages;
  for (int rank = 0, first = 0; rank < count_of(counts); first += counts[rank++]) {
    if (counts[rank] > 0) messages.push_back({rank, first, counts[rank]});
  }
  return messages;
}

Array<int> holders(const Comm& comm, std::size_t held, std::span<const GlobalIndex> wanted) {
  std::vector<GlobalIndex> ends = comm.all_gather(std::array{static_cast<GlobalIndex>(held)});
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  return tabulated(wanted.size(), [&](std::size_t i) {
    return static_cast<int>(std::ranges::upper_bound(ends, wanted[i]) - ends.begin());
  });
}

}  // namespace

Exchange::Exchange(const Comm& comm, const void* from, Array<char>& kept, const Messages& sends, void* to,
                   const Messages& receives, std::size_t item_bytes)
    : comm_(comm), failures_(comm.channel().failures()) {
  if (sends.empty() && receives.empty()) return;
  const ItemType item(item_bytes);
  ticket_ = comm.channel().open(count_of(receives), count_of(sends), std::move(kept));
  MPI_Request* request = (*ticket_)->requests.data();
  for (const auto [rank, first, count] : receives) {
    MPI_Irecv(static_cast<char*>(to) + first * item_bytes, count, item.get(), rank, Channel::data_tag,
              comm.handle(), request++);
  }
  for (const auto [rank, first, count] : sends) {
    MPI_Isend(static_cast<const char*>(from) + first * item_bytes, count, item.get(), rank, Channel::data_tag,
              comm.handle(), request++);
  }
}

bool Exchange::finish() {
  const std::optional<Channel::Ticket> ticket = std::exchange(ticket_, std::nullopt);
  return !ticket || comm_.channel().failures() != failures_ || comm_.channel().finish(*ticket);
}

void Exchange::wait() {
  if (!finish()) comm_.sync();
}

Router::Router(const Comm& comm, std::span<const Index> rows, std::span<const int> ranks)
    : comm_(comm), rows_(checked_count(ranks.size(), "rows of a message")) {
  std::vector<int> counts(comm.size(), 0);
  for (const int rank : ranks) ++counts[rank];
  out_ = messages_for(counts);
  std::vector<Index> next(comm.size());
  for (const Message& message : out_) next[message.rank] = message.first;
  for (Index i = 0; i < count_of(ranks); ++i) rows_[next[ranks[i]]++] = rows.empty() ? i : rows[i];

  comm.sync();
  MPI_Alltoall(MPI_IN_PLACE, 1, MPI_INT, counts.data(), 1, MPI_INT, comm.handle());
  in_ = messages_for(counts);
}

// Each rank starts its sample elsewhere, since all may have alike keys, or fewer than a stride.
Array<int> sorting_ranks(const Comm& comm, std::span<const std::uint64_t> keys, GlobalIndex samples) {
  const GlobalIndex stride = 1 + comm.sum<GlobalIndex>(count_of(keys)) / (samples * comm.size());
  std::vector<std::uint64_t> sample;
  for (GlobalIndex i = stride * comm.rank() / comm.size(); i < count_of(keys); i += stride)
    sample.push_back(keys[i]);
  sample = comm.gather(sample);
  std::ranges::sort(sample);
  std::vector<std::uint64_t> splitters;
  for (int rank = 1; rank < comm.size() && !sample.empty(); ++rank)
    splitters.push_back(sample[sample.size() * rank / comm.size()]);
  comm.broadcast(splitters);
  return tabulated(keys.size(), [&](std::size_t i) {
    return static_cast<int>(std::ranges::upper_bound(splitters, keys[i]) - splitters.begin());
  });
}

Lookup::Lookup(const Comm& comm, std::size_t held, std::span<const GlobalIndex> wanted) {
  asked_ =
      comm.size() == 1 ? copied(wanted) : router_.emplace(comm, holders(comm, held, wanted)).send(wanted);
  const GlobalIndex first = comm.offset(static_cast<GlobalIndex>(held));
  parallel_for(first > 0 ? asked_.size() : 0, [&](std::size_t i) { asked_[i] -= first; });
}

}  // namespace weft::inline base
