#include "base/comm.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>

#include "base/error.hpp"

namespace weft::inline base {

Comm::Comm(MPI_Comm handle) : handle_(handle), channel_(&Channel::of(handle)) {
  MPI_Comm_rank(handle, &rank_);
  MPI_Comm_size(handle, &size_);
}

void Comm::sync() const {
  Meeting meeting;
  channel_->meet(meeting);
}

Meeting::Operation Comm::operation_of(MPI_Op operation) {
  const std::array known{MPI_SUM, MPI_MIN, MPI_MAX, MPI_BXOR};
  const auto* found = std::ranges::find(known, operation);
  if (found == known.end()) throw std::logic_error("a meeting has no such operation");
  return static_cast<Meeting::Operation>(found - known.begin());
}

std::vector<GlobalIndex> Comm::offsets(std::vector<GlobalIndex> counts) const {
  std::vector<GlobalIndex> through_mine(counts.size());
  sync();
  MPI_Scan(counts.data(), through_mine.data(), count_of(counts), MPI_INT64_T, MPI_SUM, handle_);
  std::ranges::transform(through_mine, counts, counts.begin(), std::minus{});
  return counts;
}

std::vector<int> Comm::starts_of(std::size_t count) const {
  std::vector<int> starts(size_ + 1, 0);
  checked_count(sum(static_cast<GlobalIndex>(count)), "gathered items");
  const int mine = static_cast<int>(count);
  MPI_Allgather(&mine, 1, MPI_INT, &starts[1], 1, MPI_INT, handle_);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

void Comm::gather_items(const void* mine, void* all, const std::vector<int>& starts, std::size_t item_bytes,
                        bool everywhere) const {
  std::vector<int> counts(size_);
  for (int rank = 0; rank < size_; ++rank) counts[rank] = starts[rank + 1] - starts[rank];
  const ItemType item(item_bytes);
  sync();
  if (everywhere) {
    MPI_Allgatherv(mine, counts[rank_], item.get(), all, counts.data(), starts.data(), item.get(), handle_);
  } else {
    MPI_Gatherv(mine, counts[rank_], item.get(), all, counts.data(), starts.data(), item.get(), 0, handle_);
  }
}

void Comm::broadcast_items(void* items, std::size_t count, std::size_t item_bytes) const {
  const Index length = checked_count(count, "broadcast items");
  const ItemType item(item_bytes);
  sync();
  MPI_Bcast(items, length, item.get(), 0, handle_);
}

void agree(const Comm& comm, const std::function<void()>& work) {
  std::optional<Error> error;
  try {
    work();
  } catch (const AgreedError& thrown) {
    if (thrown.comm() == comm.handle()) throw;
    error = thrown;
  } catch (const Error& thrown) {
    error = thrown;
  } catch (const std::bad_alloc&) {
    error = Error(Status::failed, "out of memory. Use a coarser mesh or more nodes.");
  } catch (const std::exception& thrown) {
    error = Error(Status::failed, thrown.what());
  }
  Meeting meeting;
  comm.channel().meet(meeting, error ? &*error : nullptr);
}

Subgroup::Subgroup(const Comm& comm, int colour) {
  comm.sync();
  MPI_Comm_split(comm.handle(), colour, comm.rank(), &handle_);
}

ItemType::ItemType(std::size_t bytes) {
  MPI_Type_contiguous(static_cast<int>(bytes), MPI_BYTE, &type_);
  MPI_Type_commit(&type_);
}

Index checked_count(std::size_t count, const char* what) {
  constexpr Index most = std::numeric_limits<Index>::max();
  if (count > static_cast<std::size_t>(most)) {
    throw InputError("{} {} are more than the {} that one rank can hold. Use more ranks.", count, what, most);
  }
  return static_cast<Index>(count);
}

// Sums of integers do not depend on their order. Two digits of 26 bits keep all that matters of each term,
// and leave room for 10^11 of them.
double reproducible_sum(const Comm& comm, std::span<const double> terms) {
  double largest = 0;
  for (const double term : terms) largest = std::max(largest, std::abs(term));
  if (largest = comm.max(largest); largest == 0) return 0;
  constexpr double base = 1 << 26;
  const double unit = std::ldexp(2 / base, std::ilogb(largest));
  std::array<GlobalIndex, 2> digits{};
  for (const double term : terms) {
    const double whole = std::floor(term / unit);
    digits[0] += static_cast<GlobalIndex>(whole);
    digits[1] += std::llround((term / unit - whole) * base);
  }
  comm.reduce(digits, MPI_SUM);
  return unit * (static_cast<double>(digits[0]) + static_cast<double>(digits[1]) / base);
}

Share even_share(const Comm& comm, GlobalIndex total) {
  const GlobalIndex each = (total + comm.size() - 1) / comm.size();
  const GlobalIndex first = std::min(total, each * comm.rank());
  return {first, std::min(each, total - first)};
}

}  // namespace weft::inline base
