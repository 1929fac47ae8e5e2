#include "solve/transpose.hpp"

#include "base/router.hpp"
#include "solve/rank_rows.hpp"

namespace weft::solve {

void transpose(const partition::IndexMap& map, std::span<const double> matrix, std::span<double> to) {
  const partition::Pattern& pattern = map.pattern;
  map.for_each_row([&](Index row) {
    for (Index k = pattern.diagonal.starts[row]; k < pattern.diagonal.starts[row + 1]; ++k)
      to[k] = matrix[pattern.place_of(pattern.diagonal.items[k], row)];
  });

  struct Entry {
    GlobalIndex row, column;
    double value;
  };
  Columns columns(map.comm, map.rows());
  columns.ghosts = map.ghost_rows;
  Array<Entry> entries;
  Array<int> ranks;
  for (Index row = 0; row < map.rows(); ++row) {
    for (const Index ghost : pattern.off_diagonal[row]) {
      entries.push_back({columns.global(ghost), columns.global(row), matrix[pattern.place_of(row, ghost)]});
      ranks.push_back(columns.owner_of(entries.back().row));
    }
  }
  for (const auto& [row, column, value] : Router(map.comm, ranks).send(entries))
    to[pattern.place_of(columns.local(row), columns.local(column))] = value;
}

}  // namespace weft::solve
