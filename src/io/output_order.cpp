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

OutputOrder element_order(const Comm& comm, const mesh::Mesh& mesh, int dimension) {
  std::vector<Array<Index>> rows;
  std::vector<Array<std::uint64_t>> keys;
  for (Index first = 0; const mesh::Block<Index>& block : mesh.blocks.of_dimension(dimension)) {
    Array<Index>& own = rows.emplace_back(selected(block.size(), [&](Index i) {
      return mesh.owns(block[i]) &&
             (dimension == mesh.dimension || !mesh.labels[block.labels[i]].groups.empty());
    }));
    keys.push_back(tabulated(own.size(), [&](std::size_t i) { return element_key(block, own[i]); }));
    parallel_for(first > 0 ? own.size() : 0, [&](std::size_t i) { own[i] += first; });
    first += block.size();
  }
  return {comm, concatenated(std::move(rows)), concatenated(std::move(keys))};
}

}  // namespace weft::io
