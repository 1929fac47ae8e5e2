#include "solve/saddle_point.hpp"

#include "base/parallel.hpp"
#include "solve/galerkin.hpp"
#include "solve/row_builder.hpp"

namespace weft::solve {
namespace {

/// Convection stiffens a velocity against the pressure by this many times the sizes of its couplings. That is
/// far more than the diagonal shows, and a pressure that is raised for viscosity alone is then hardly
/// smoothed.
constexpr double convective_stiffening = 20;
/// Of full upwinding, which a coarser level adds. Its incomplete factors are unstable without.
constexpr double coarse_upwinding = 0.25;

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

/// The entries that couple a component to itself, in the rows of the components from `first` to before `end`.
SparseRows own_couplings(const RowsView& matrix, std::span<const int> components, int first, int end) {
  return build_rows(matrix.size(), pieces_for(matrix.size()), 16,
                    [&](Index begin, Index stop, RowAppender& kept) {
                      for (Index row = begin; row < stop; ++row, kept.close()) {
                        if (components[row] < first || components[row] >= end) continue;
                        matrix.for_each_entry(row, [&](Index column, double value) {
                          if (components[row] == components[column]) kept.add(column, value);
                        });
                      }
                    });
}

/// Calls `visit(row, place, size)` for the couplings of each velocity to itself within the rank, with the
/// size of their skew part, which is the convection's. Threads call it at once for different rows.
template <class Visit>
void for_each_convection(const RowsView& matrix, std::span<const int> components, int pressure,
                         Visit&& visit) {
  const SparseRows mirrored =
      transposed_rows(own_couplings(matrix, components, 0, pressure).view(), count_of(components));
  for_each_piece(matrix.size(), pieces_for(matrix.size()), [&](int /*piece*/, Index begin, Index end) {
    std::vector<double> of_column(matrix.size(), 0.0);
    for (Index row = begin; row < end; ++row) {
      if (components[row] < 0 || components[row] == pressure) continue;
      mirrored.view().for_each_entry(row, [&](Index column, double value) { of_column[column] = value; });
      for (Index k = matrix.columns.starts[row]; k < matrix.columns.starts[row + 1]; ++k) {
        const Index column = matrix.columns.items[k];
        if (column < matrix.size() && components[column] == components[row])
          visit(row, k, std::abs(matrix.values[k] - of_column[column]) / 2);
      }
      for (const Index column : mirrored.columns[row]) of_column[column] = 0;
    }
  });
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
  Array<double> diagonal = tabulated(matrix.size(), [&](Index row) {
    double own = 0;
    matrix.for_each_entry(row, [&](Index column, double value) { own += column == row ? value : 0; });
    return std::abs(own);
  });
  for_each_convection(matrix, components, pressure, [&](Index row, Index /*place*/, double size) {
    diagonal[row] += convective_stiffening * size;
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
  const int count = count_of(constants.vectors);
  const RankRows tentative =
      plain_aggregation(comm, own_couplings(matrix.rows, components, count - 1, count).view(), constants);
  return smoothed(comm, {own_couplings(matrix.rows, components, 0, count).view(), matrix.columns},
                  tentative.view());
}

void stabilise(SparseRows& matrix, std::span<const int> components, int pressure, double factor) {
  Array<double> values = weighted(matrix.view(), [&](Index row, Index column) {
    return components[row] == pressure && components[column] == pressure ? factor : 1;
  });
  Array<double> added = filled(matrix.size(), 0.0);
  for_each_convection(matrix.view(), components, pressure, [&](Index row, Index place, double size) {
    values[place] -= coarse_upwinding * size;
    added[row] += coarse_upwinding * size;
  });
  parallel_for(matrix.size(), [&](Index row) {
    for (Index k = matrix.columns.starts[row]; k < matrix.columns.starts[row + 1]; ++k)
      values[k] += matrix.columns.items[k] == row ? added[row] : 0;
  });
  matrix.values = std::move(values);
}

}  // namespace weft::solve
