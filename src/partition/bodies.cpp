#include "partition/bodies.hpp"

#include <algorithm>
#include <numeric>

#include "base/disjoint_sets.hpp"

namespace weft::partition {
namespace {

Bodies bodies_of(DisjointSets sets) {
  auto [count, of_vertex] = std::move(sets).numbered();
  return {count, std::move(of_vertex)};
}

}  // namespace

// Each thread, and then each rank, finds the pieces among its own vertices. Then all join the pieces that
// touch.
Bodies find_bodies(const DofMap& dofs) {
  const Index owned = dofs.mesh.owned;
  DisjointSets vertices(owned);
  std::vector<std::vector<std::array<Index, 2>>> across(dofs.tiling.threads());
  parallel_for_each(dofs.tiling.threads(), [&](int thread) {
    const Index begin = dofs.tiling.thread_start(thread);
    std::vector<std::array<Index, 2>> left;
    for (Index row = begin; row < dofs.tiling.thread_start(thread + 1); ++row) {
      for (const Index column : dofs.pattern.diagonal[row]) {
        if (column >= row) break;
        column < begin ? left.push_back({row, column}) : vertices.join(row, column);
      }
    }
    across[thread] = std::move(left);
  });
  for (const auto& [row, column] : across | std::views::join) vertices.join(row, column);
  Bodies pieces = bodies_of(std::move(vertices));
  DisjointSets all_pieces(checked_count(dofs.comm.sum<GlobalIndex>(pieces.count), "pieces of the mesh"));
  const auto first = static_cast<Index>(dofs.comm.offset(pieces.count));
  parallel_for(owned, [&](Index row) { pieces.of_vertex[row] += first; });
  pieces.of_vertex.resize(dofs.mesh.points.size());
  dofs.halo.update(pieces.of_vertex);

  std::vector<std::array<Index, 2>> touching;
  for (Index row = 0; row < owned; ++row) {
    for (const Index ghost : dofs.pattern.off_diagonal[row])
      touching.push_back({pieces.of_vertex[row], pieces.of_vertex[ghost]});
  }
  std::ranges::sort(touching);
  touching.erase(std::ranges::unique(touching).begin(), touching.end());
  for (const auto& [a, b] : dofs.comm.all_gather(touching)) all_pieces.join(a, b);

  const Bodies joined = bodies_of(std::move(all_pieces));
  parallel_for(pieces.of_vertex.size(),
               [&](std::size_t i) { pieces.of_vertex[i] = joined.of_vertex[pieces.of_vertex[i]]; });
  return {joined.count, std::move(pieces.of_vertex)};
}

}  // namespace weft::partition
