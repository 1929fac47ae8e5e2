#include "base/router.hpp"

#include <numeric>

namespace weft {
namespace {

std::vector<int> starts_of(const std::vector<int>& counts) {
  checked_count(std::accumulate(counts.begin(), counts.end(), std::size_t{0}), "rows of a message");
  std::vector<int> starts(counts.size());
  std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
  return starts;
}

Array<int> holders(const Comm& comm, std::size_t held, std::span<const GlobalIndex> wanted) {
  std::vector<GlobalIndex> ends = comm.all_gather(std::array{static_cast<GlobalIndex>(held)});
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  Array<int> ranks(wanted.size());
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    ranks[i] = static_cast<int>(std::ranges::upper_bound(ends, wanted[i]) - ends.begin());
  }
  return ranks;
}

}  // namespace

Router::Router(const Comm& comm, std::span<const Index> rows, std::span<const int> ranks)
    : comm_(comm), rows_(checked_count(ranks.size(), "rows of a message")) {
  out_.counts.assign(comm.size(), 0);
  for (const int rank : ranks) ++out_.counts[rank];
  out_.starts = starts_of(out_.counts);
  std::vector<int> next = out_.starts;
  for (Index i = 0; i < count_of(ranks); ++i) rows_[next[ranks[i]]++] = rows.empty() ? i : rows[i];

  in_.counts.resize(comm.size());
  comm.sync();
  MPI_Alltoall(out_.counts.data(), 1, MPI_INT, in_.counts.data(), 1, MPI_INT, comm.handle());
  in_.starts = starts_of(in_.counts);
}

void Router::exchange(const void* from, const Layout& from_layout, void* to, const Layout& to_layout,
                      std::size_t row_bytes) const {
  const ItemType row(row_bytes);
  comm_.sync();
  MPI_Alltoallv(from, from_layout.counts.data(), from_layout.starts.data(), row.get(), to,
                to_layout.counts.data(), to_layout.starts.data(), row.get(), comm_.handle());
}

Lookup::Lookup(const Comm& comm, std::size_t held, std::span<const GlobalIndex> wanted)
    : router_(comm, holders(comm, held, wanted)), asked_(router_.send(wanted)) {
  const GlobalIndex first = comm.offset(static_cast<GlobalIndex>(held));
  for (GlobalIndex& position : asked_) position -= first;
}

}  // namespace weft
