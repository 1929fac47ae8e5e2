#include "io/output_order.hpp"

namespace weft::io {

OutputOrder::OutputOrder(const Comm& comm, const Array<Index>& rows, Array<std::uint64_t> keys) {
  if (comm.size() == 1) {
    order_ = permuted(rows, sort_keys(keys));
    return;
  }
  const Array<int> ranks = sorting_ranks(comm, keys, 256);
  keys = Router(comm, ranks).send(keys);
  order_ = sort_keys(keys);
  router_.emplace(comm, rows, ranks);
}

OutputOrder vertex_order(const Comm& comm, const mesh::Mesh& mesh) {
  return {comm, tabulated(mesh.owned, [](Index row) { return row; }),
          tabulated(mesh.owned, [&](Index row) { return static_cast<std::uint64_t>(mesh.vertex_ids[row]); })};
}

}  // namespace weft::io
