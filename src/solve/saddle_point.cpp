#include "solve/saddle_point.hpp"

#include "base/parallel.hpp"
#include "solve/row_builder.hpp"

namespace weft::solve {
namespace {

/// Each value times `factor(row, column)`.
template <class Factor>
Array<double> weighted(const RowsView& matrix, Factor&& factor) {
  Array<double> values(matrix.values.size());
  parallel_for(matrix.size(), [&](Index row) {
    for (Index k = matrix.columns.starts[row]; k < matrix.columns.starts[row + 1]; ++k)
      values[k] = factor(row, matrix.columns.items[k]) * matrix.values[k];
  });
  return values;
}

}  // namespace

Array<int> components_of(const Comm& comm, const Columns& columns, const NearNullSpace& constants) {
  Array<int> components = tabulated(columns.size(), [&](Index i) {
    const auto own = std::ranges::find_if(
        constants.vectors, [&](const Array<double>& vector) { return i < columns.own && vector[i] != 0; });
    return own == constants.vectors.end() ? -1 : static_cast<int>(own - constants.vectors.begin());
  });
  columns.halo(comm).update(components);
  return components;
}

Array<double> values_to_smooth(const RowsView& matrix, std::span<const int> components, int pressure,
                               double multiple) {
  const Array<double> diagonal = tabulated(matrix.size(), [&](Index row) {
    double own = 0;
    matrix.for_each_entry(row, [&](Index column, double value) { own += column == row ? value : 0; });
    return std::abs(own);
  });
  const Array<double> factors = tabulated(matrix.size(), [&](Index row) {
    if (components[row] != pressure || diagonal[row] == 0) return 1.0;
    double schur = 0;
    matrix.for_each_entry(row, [&](Index column, double value) {
      if (column < matrix.size() && components[column] != pressure && diagonal[column] > 0)
        schur += value * value / diagonal[column];
    });
    return std::max(1.0, multiple * schur / diagonal[row]);
  });
  return weighted(matrix,
                  [&](Index row, Index column) { return components[column] == pressure ? factors[row] : 1; });
}

RankRows aggregation_by_components(const Comm& comm, const RankView& matrix, std::span<const int> components,
                                   NearNullSpace& constants) {
  const auto within = [&](int least) {
    return build_rows(matrix.rows.size(), pieces_for(matrix.rows.size()), 16,
                      [&](Index begin, Index end, RowAppender& kept) {
                        for (Index row = begin; row < end; ++row, kept.close()) {
                          if (components[row] < least) continue;
                          matrix.rows.for_each_entry(row, [&](Index column, double value) {
                            if (components[row] == components[column]) kept.add(column, value);
                          });
                        }
                      });
  };
  const RankRows tentative =
      plain_aggregation(comm, within(count_of(constants.vectors) - 1).view(), constants);
  return smoothed(comm, {within(0).view(), matrix.columns}, tentative.view());
}

void stabilise(SparseRows& matrix, std::span<const int> components, int pressure, double factor) {
  matrix.values = weighted(matrix.view(), [&](Index row, Index column) {
    return components[row] == pressure && components[column] == pressure ? factor : 1;
  });
}

}  // namespace weft::solve
