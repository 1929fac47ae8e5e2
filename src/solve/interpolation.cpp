#include "solve/interpolation.hpp"

#include <algorithm>
#include <numeric>

#include "base/error.hpp"

namespace weft {
namespace {

/// For the two parents of each vertex, their rows on the coarse mesh, or -1 for those that are not in `kept`.
Array<GlobalIndex> coarse_rows(const Comm& comm, const Array<Parents>& parents,
                               const Array<GlobalIndex>& kept) {
  Array<GlobalIndex> wanted;
  wanted.reserve(2 * parents.size());
  for (const Parents& pair : parents) wanted.insert(wanted.end(), pair.begin(), pair.end());
  const GlobalIndex vertices = 1 + comm.max(wanted.empty() ? 0 : std::ranges::max(wanted));
  Array<GlobalIndex> directory(even_share(comm, vertices).count, -1);
  Array<GlobalIndex> rows(kept.size());
  std::iota(rows.begin(), rows.end(), comm.offset(count_of(kept)));
  Lookup(comm, directory.size(), kept).raise(rows, directory);
  return Lookup(comm, directory.size(), wanted)(directory);
}

}  // namespace

Interpolations interpolations_of(const Domain& domain, std::span<const std::uint8_t> fixed) {
  const Comm& comm = domain.comm;
  if (comm.sum<GlobalIndex>(count_of(domain.lineage.back())) != domain.vertices) {
    throw InputError(
        "{} has tagged faces that are no sides of its cells, so multigrid cannot trace its vertices back "
        "through mesh.refine. Remove those faces, or set solver.method = \"amg\".",
        domain.mesh.name);
  }
  Interpolations all;
  Array<GlobalIndex> ids(domain.mesh.vertex_ids.begin(), domain.mesh.vertex_ids.begin() + domain.mesh.owned);
  for (Index level = count_of(domain.lineage) - 1; level >= 0; --level) {
    const Array<Parents>& generation = domain.lineage[level];
    const Array<Parents> parents = Lookup(comm, generation.size(), ids)(generation);
    const auto is_free = [&](Index row) { return !all.empty() || fixed[row] == 0; };
    ids.clear();
    for (Index row = 0; row < count_of(parents); ++row) {
      if (is_free(row) && parents[row][0] == parents[row][1]) ids.push_back(parents[row][0]);
    }
    if (!comm.any(!ids.empty())) break;

    const Array<GlobalIndex> rows = coarse_rows(comm, parents, ids);
    std::vector<PetscInt> starts{0};
    std::vector<PetscInt> columns;
    std::vector<double> weights;
    for (Index row = 0; row < count_of(parents); ++row) {
      const auto [low, high] = std::minmax(rows[2UL * row], rows[2UL * row + 1]);
      for (const GlobalIndex column : {low, high == low ? -1 : high}) {
        if (column < 0 || !is_free(row)) continue;
        columns.push_back(static_cast<PetscInt>(column));
        weights.push_back(high == low ? 1 : 0.5);
      }
      starts.push_back(count_of(columns));
    }
    columns.push_back(0);  // PETSc takes no null pointers.
    weights.push_back(0);
    auto& matrix = all.emplace_back();
    comm.sync();
    check_petsc(MatCreate(comm.handle(), matrix.renew()));
    check_petsc(MatSetSizes(matrix, count_of(parents), count_of(ids), PETSC_DETERMINE, PETSC_DETERMINE));
    check_petsc(MatSetType(matrix, MATAIJ));
    // Each of these acts only on its own type.
    check_petsc(MatSeqAIJSetPreallocationCSR(matrix, starts.data(), columns.data(), weights.data()));
    check_petsc(MatMPIAIJSetPreallocationCSR(matrix, starts.data(), columns.data(), weights.data()));
  }
  return all;
}

}  // namespace weft
