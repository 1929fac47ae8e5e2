#include "partition/halo.hpp"

#include <cstring>

#include "base/router.hpp"

namespace weft {

Halo::Halo(const Comm& comm, Index owned, std::span<const int> owners, std::span<const Index> places)
    : comm_(comm) {
  const Router router(comm, owners);
  shared_ = router.send(places);
  sends_ = messages_for(router.incoming_counts(), 0);
  receives_ = messages_for(router.outgoing_counts(), owned);
}

std::vector<Halo::Message> Halo::messages_for(const std::vector<int>& counts, Index first) {
  std::vector<Message> messages;
  for (int rank = 0; rank < count_of(counts); first += counts[rank++]) {
    if (counts[rank] > 0) messages.push_back({rank, first, counts[rank]});
  }
  return messages;
}

void Halo::update_items(void* values, std::size_t item_bytes) const {
  auto* bytes = static_cast<char*>(values);
  Array<char> outgoing(shared_.size() * item_bytes);
  for (std::size_t i = 0; i < shared_.size(); ++i) {
    std::memcpy(&outgoing[i * item_bytes], bytes + shared_[i] * item_bytes, item_bytes);
  }
  const ItemType item(item_bytes);
  std::vector<MPI_Request> requests(sends_.size() + receives_.size());
  MPI_Request* request = requests.data();
  comm_.sync();
  for (const auto [rank, first, count] : receives_) {
    MPI_Irecv(bytes + first * item_bytes, count, item.get(), rank, 0, comm_.handle(), request++);
  }
  for (const auto [rank, first, count] : sends_) {
    MPI_Isend(&outgoing[first * item_bytes], count, item.get(), rank, 0, comm_.handle(), request++);
  }
  MPI_Waitall(count_of(requests), requests.data(), MPI_STATUSES_IGNORE);
}

}  // namespace weft
