#pragma once

#include "assembly/system_sweep.hpp"

namespace weft::assembly {

// The matrix of a linear law on straight simplices of order 2 and of one material. A cell has 100 blocks, and
// the matrix only about 40 for each cell. So a row is summed in the cache, gets the material once, and is
// written once.

/// A row's part of a cell.
struct RowOfCell {
  Index cell;                     ///< in the run
  Index node;                     ///< in the cell
  std::array<Index, 10> entries;  ///< in the row, for each of the cell's nodes
};

/// Of the weights of a cell's corners, times the root of its volume.
struct CornerGradients {
  std::array<std::array<double, 4>, 4> of_corner;
};

struct QuadraticRowPlan {
  Lists<RowOfCell> cells;  ///< for each of a thread's rows, in the run's order
  /// For each entry of the rows that have cells, whether the run's sum takes the place of what was there.
  Array<std::uint8_t> is_first;
  Array<CornerGradients> gradients{};  ///< room for each cell's, which every assembly fills anew
};

void add_quadratic_rows(const SystemSweep& sweep, QuadraticRowPlan& plan, const BlockValues& matrix);

}  // namespace weft::assembly
