#include "partition/domain.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"
#include "mesh/faces.hpp"
#include "mesh/ordering.hpp"
#include "partition/flatten.hpp"
#include "partition/ranks.hpp"

namespace weft::partition {
namespace {

/// Refuses coordinates that products of lengths would overflow.
void check_extent(const Comm& comm, const mesh::MeshSlice& slice) {
  const mesh::Bounds bounds = mesh::bounds_of(comm, slice.points);
  if (!(bounds.extent() > 1e-30 && bounds.extent() < 1e30)) {
    throw InputError("{}: the mesh is {:g} across; it must be between 1e-30 and 1e30.", slice.name,
                     bounds.extent());
  }
}

}  // namespace

Domain distribute(const Comm& comm, mesh::MeshSlice slice, bool rcm, double weight) {
  drop_unused_vertices(comm, slice);
  check_extent(comm, slice);
  if (slice.dimension == 2) flatten(comm, slice);
  mesh::Lineage lineage = std::move(slice.lineage);
  RankPart part = split_over_ranks(comm, std::move(slice), weight);
  mesh::Mesh& mesh = part.mesh;
  mesh::unify_labels(comm, mesh);  // Once sorted, labels keep their order whatever is added later.
  for (mesh::Block<Index>& block : mesh.cells()) {
    mesh::order_corners(mesh, block);
    mesh::order_elements(mesh, block);
  }
  mesh::find_facets(comm, mesh);

  return {number_nodes(comm, std::move(part), rcm), std::move(lineage)};
}

Balance balance_of(const Domain& domain) {
  const mesh::Mesh& mesh = domain.mesh;
  const int threads = domain.tiling.threads();
  if (threads == 1 && domain.comm.size() == 1) return {1, 0};
  Array<int> thread_of = filled(mesh.points.size(), threads);
  parallel_for_each(threads, [&](int thread) {
    std::fill(thread_of.begin() + domain.tiling.thread_start(thread),
              thread_of.begin() + domain.tiling.thread_start(thread + 1), thread);
  });
  std::vector<double> computed(threads + 1, 0.0);
  std::vector<std::vector<Index>> found(thread_count());
  for (const mesh::Block<Index>& block : mesh.cells()) {
    parallel_ranges(block.size(), [&](int piece, Index begin, Index end) {
      std::vector<Index> last_cell(threads + 1, -1);
      std::vector<Index> counts(threads + 1, 0);
      Index owned = 0;
      for (Index cell = begin; cell < end; ++cell) {
        owned += mesh.owns(block[cell]) ? 1 : 0;
        for (const Index vertex : block[cell]) {
          if (std::exchange(last_cell[thread_of[vertex]], cell) != cell) ++counts[thread_of[vertex]];
        }
      }
      counts.back() = owned;  // in place of the ghosts' count
      found[piece] = std::move(counts);
    });
    for (const std::vector<Index>& counts : found)
      std::ranges::transform(computed, counts, computed.begin(), std::plus{});
  }
  const double cells = computed.back();
  computed.pop_back();
  const double total = domain.comm.sum(std::accumulate(computed.begin(), computed.end(), 0.0));
  return {domain.comm.max(std::ranges::max(computed)) * threads * domain.comm.size() / total,
          total / domain.comm.sum(cells) - 1};
}

}  // namespace weft::partition
