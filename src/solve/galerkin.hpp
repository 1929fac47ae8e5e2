#pragma once

#include "solve/rank_rows.hpp"

// Products of sparse matrices, on the threads of all ranks. Each is collective, and leaves the columns of a
// row in no order.
namespace weft::solve {

/// Of one rank's rows alone, and so not collective.
SparseRows transposed_rows(const RowsView& matrix, Index columns);

RankRows transposed(const Comm& comm, const RankView& matrix);

RankRows product(const Comm& comm, const RankView& left, const RankView& right);

/// R A P
RankRows galerkin_product(const Comm& comm, const RankView& restriction, const RankView& matrix,
                          const RankView& interpolation);

}  // namespace weft::solve
