#pragma once

#include <algorithm>
#include <span>

#include "base/comm.hpp"
#include "base/sort.hpp"
#include "mesh/mesh.hpp"
#include "mesh/slice.hpp"
#include "partition/halo.hpp"
#include "partition/tiles.hpp"

namespace weft {

/// Which vertices share a cell: the places of a matrix's entries, a row for each owned vertex. A matrix is an
/// array of values for `inner`, then for `outer`, which is how PETSc keeps one.
struct Pattern {
  Lists<Index> inner;  ///< the owned columns, rising
  Lists<Index> outer;  ///< the ghost columns, rising

  std::size_t size() const { return inner.items.size() + outer.items.size(); }

  /// Where a matrix's values have an entry, which must exist.
  std::size_t place_of(Index row, Index column) const {
    const bool owned = column < inner.size();
    const Lists<Index>& part = owned ? inner : outer;
    return (owned ? 0 : inner.items.size()) +
           (&*std::ranges::lower_bound(part[row], column) - part.items.data());
  }

  /// Calls `visit(column, place)` for a row's entries, where `place` indexes a matrix's values.
  template <class Visit>
  void for_each_entry(Index row, Visit&& visit) const {
    for (Index k = inner.starts[row]; k < inner.starts[row + 1]; ++k)
      visit(inner.items[k], static_cast<std::size_t>(k));
    for (Index k = outer.starts[row]; k < outer.starts[row + 1]; ++k)
      visit(outer.items[k], inner.items.size() + k);
  }
};

/// A mesh spread over ranks and threads: what every model computes on.
struct Domain {
  Comm comm;
  Mesh mesh;
  Tiling tiling;
  Halo halo;
  Pattern pattern;
  GlobalIndex vertices = 0;       ///< of the whole mesh
  Array<GlobalIndex> ghost_rows;  ///< rising; rows are the ranks' owned vertices, one rank after the other
  Lineage lineage;

  /// Calls `visit(row)` for every owned vertex, on the thread that owns it.
  template <class Visit>
  void for_each_row(Visit&& visit) const {
    parallel_for_each(tiling.threads(), [&](int thread) {
      for (Index row = tiling.thread_start(thread); row < tiling.thread_start(thread + 1); ++row) visit(row);
    });
  }
};

/// Checks a mesh and spreads it over the ranks and their threads. `rcm` is off only to measure what it gains.
/// A rank's work is in proportion to its `weight`. Collective.
Domain distribute(const Comm& comm, MeshSlice slice, bool rcm = true, double weight = 1);

/// How well the work is shared out, over all threads of all ranks.
struct Balance {
  double imbalance = 1;    ///< the cells of the busiest thread over the mean
  double replication = 0;  ///< cells that more than one thread computes, over all cells
};
Balance balance_of(const Domain& domain);

}  // namespace weft
