#include "partition/halo.hpp"

#include <cstring>

namespace weft::partition {

Halo::Halo(const Comm& comm, Index owned, std::span<const int> owners, std::span<const Index> places)
    : comm_(comm) {
  const Router router(comm, owners);
  shared_ = router.send(places);
  sends_ = router.incoming();
  receives_ = router.outgoing();
  for (Message& message : receives_) message.first += owned;
}

Exchange Halo::start_delivery(Array<char> outgoing, void* ghosts, std::size_t item_bytes) const {
  Messages receives = receives_;
  for (Message& message : receives) message.first -= receives_.front().first;
  return {comm_, std::move(outgoing), sends_, ghosts, receives, item_bytes};
}

void Halo::add_to_owners(std::span<double> values, std::size_t width) const {
  Array<double> incoming(shared_.size() * width);
  exchange(comm_, values.data(), receives_, incoming.data(), sends_, width * sizeof(double));
  for (std::size_t i = 0; i < incoming.size(); ++i)
    values[shared_[i / width] * width + i % width] += incoming[i];
}

Exchange Halo::start_items(void* values, std::size_t item_bytes) const {
  auto* bytes = static_cast<char*>(values);
  Array<char> outgoing(shared_.size() * item_bytes);
  for (std::size_t i = 0; i < shared_.size(); ++i) {
    std::memcpy(&outgoing[i * item_bytes], bytes + shared_[i] * item_bytes, item_bytes);
  }
  return {comm_, std::move(outgoing), sends_, values, receives_, item_bytes};
}

}  // namespace weft::partition
