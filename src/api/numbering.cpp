#include "api/numbering.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/router.hpp"
#include "mesh/vertex_set.hpp"

namespace weft {
namespace {

std::span<const GlobalIndex> owned_ids(const Mesh& mesh) {
  return std::span(mesh.vertex_ids).first(mesh.owned);
}

}  // namespace

HeldVertices held_vertices(const Comm& comm, const MeshSlice& slice) {
  const VertexSet named(slice.blocks);
  Array<std::uint8_t> in_cell(named.ids().size(), 0);
  for (const Block<GlobalIndex>& block : slice.blocks.of_dimension(slice.dimension)) {
    for (const GlobalIndex vertex : block.vertices) in_cell[named(vertex)] = 1;
  }
  Array<std::uint8_t> used(slice.points.size(), 0);
  Lookup(comm, used.size(), named.ids()).raise(in_cell, used);

  HeldVertices held{count_of(used), {}};
  for (Index vertex = 0; vertex < held.count; ++vertex) {
    if (used[vertex] != 0) held.used.push_back(vertex);
  }
  return held;
}

HeldVertices held_by_root(const Domain& domain) {
  const Index count = domain.comm.is_root() ? checked_count(domain.vertices, "vertices") : 0;
  HeldVertices held{count, Array<Index>(count)};
  std::iota(held.used.begin(), held.used.end(), 0);
  return held;
}

Array<GlobalIndex> input_numbers(const Domain& domain, const HeldVertices& held) {
  const GlobalIndex first = domain.comm.offset(held.count);
  Array<GlobalIndex> numbers(held.used.size());
  std::ranges::transform(held.used, numbers.begin(), [&](Index vertex) { return first + vertex; });
  return Lookup(domain.comm, numbers.size(), owned_ids(domain.mesh))(numbers);
}

std::vector<double> to_holders(const Domain& domain, const HeldVertices& held,
                               std::span<const double> values) {
  const Comm& comm = domain.comm;
  const std::span<const GlobalIndex> ids = owned_ids(domain.mesh);
  const std::vector<GlobalIndex> firsts = comm.all_gather(std::array{comm.offset(count_of(held.used))});
  Array<int> holders(ids.size());
  std::ranges::transform(ids, holders.begin(), [&](GlobalIndex id) {
    return static_cast<int>(std::ranges::upper_bound(firsts, id) - firsts.begin()) - 1;
  });
  const Router router(comm, holders);
  const Array<GlobalIndex> arrived_ids = router.send(ids);
  const Array<double> arrived = router.send(values);

  std::vector<double> result(held.count, std::numeric_limits<double>::quiet_NaN());
  for (std::size_t i = 0; i < arrived.size(); ++i)
    result[held.used[arrived_ids[i] - firsts[comm.rank()]]] = arrived[i];
  return result;
}

}  // namespace weft
