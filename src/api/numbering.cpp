#include "api/numbering.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/router.hpp"
#include "base/sort.hpp"
#include "mesh/vertex_set.hpp"

namespace weft::api {

HeldVertices held_vertices(const Comm& comm, const mesh::MeshSlice& slice) {
  const mesh::VertexSet named(slice.blocks);
  Array<std::uint8_t> in_cell(named.ids().size(), 0);
  for (const mesh::Block<GlobalIndex>& block : slice.blocks.of_dimension(slice.dimension)) {
    for (const GlobalIndex vertex : block.vertices) in_cell[named(vertex)] = 1;
  }
  Array<std::uint8_t> used(slice.points.size(), 0);
  Lookup(comm, used.size(), named.ids()).raise(in_cell, used);

  HeldVertices held{count_of(used), {}, {}};
  for (Index vertex = 0; vertex < held.count; ++vertex) {
    if (used[vertex] != 0) held.corners.push_back(vertex);
  }
  for (const auto& [shape, order, nodes] : slice.second_order) {
    for (auto element = nodes.begin(); element != nodes.end(); element += order.size) {
      for (int k = corners_of(shape); k < order.size; ++k)
        held.others.entries.push_back(
            {mesh::node_key(order.parents[k], [&](int r) { return element[r]; }), element[k]});
    }
  }
  return held;
}

// The corners have the lowest ids.
Array<GlobalIndex> input_numbers(const Comm& comm, const mesh::Mesh& mesh, const HeldVertices& held) {
  const GlobalIndex first = comm.offset(held.count);
  const auto all_corners = comm.sum<GlobalIndex>(count_of(held.corners));
  const Array<Index> corners =
      selected(count_of(mesh.vertex_ids), [&](Index node) { return mesh.vertex_ids[node] < all_corners; });
  Array<GlobalIndex> of_corners =
      tabulated(held.corners.size(), [&](std::size_t i) { return first + held.corners[i]; });
  of_corners = Lookup(comm, of_corners.size(), permuted(mesh.vertex_ids, corners))(of_corners);
  Array<GlobalIndex> numbers(mesh.points.size());
  for (std::size_t i = 0; i < corners.size(); ++i) numbers[corners[i]] = of_corners[i];

  std::ranges::sort(of_corners);
  const mesh::NodeTable<GlobalIndex> others =
      held.others.fetch(comm, of_corners, comm.sum<GlobalIndex>(held.count));
  for (const mesh::Block<Index>& block : mesh.cells()) {
    for (Index cell = 0; cell < block.size(); ++cell) {
      const auto of_corner = [&](int r) { return numbers[block[cell][r]]; };
      for (int k = block.corners(); k < block.nodes(); ++k)
        numbers[block[cell][k]] =
            others.at(mesh::node_key(quadratic_nodes(block.shape).parents[k], of_corner), -1);
    }
  }
  numbers.resize(mesh.owned);
  return numbers;
}

std::vector<double> to_holders(const Comm& comm, std::span<const GlobalIndex> numbers, Index count,
                               std::span<const double> values) {
  const std::vector<GlobalIndex> firsts = comm.all_gather(std::array{comm.offset(count)});
  Array<Index> rows;
  Array<int> holders;
  for (Index row = 0; row < count_of(numbers); ++row) {
    if (numbers[row] < 0) continue;
    rows.push_back(row);
    holders.push_back(static_cast<int>(std::ranges::upper_bound(firsts, numbers[row]) - firsts.begin()) - 1);
  }
  const Router router(comm, rows, holders);
  const Array<GlobalIndex> arrived_numbers = router.send(numbers);
  const Array<double> arrived = router.send(values);

  std::vector<double> result(count, std::numeric_limits<double>::quiet_NaN());
  for (std::size_t i = 0; i < arrived.size(); ++i)
    result[arrived_numbers[i] - firsts[comm.rank()]] = arrived[i];
  return result;
}

}  // namespace weft::api
