#include "solve/aggregation.hpp"

#include <cmath>

#include "solve/aggregates.hpp"
#include "solve/galerkin.hpp"
#include "solve/row_builder.hpp"

namespace weft::solve {
namespace {

/// Of the Jacobi step that smooths scalar aggregates, whose matrix has no eigenvalue over 2.
constexpr double scalar_damping = 0.9;

/// Likewise for blocks, where the diagonal is the sum of the sizes of a row and no eigenvalue is over 1.
constexpr double block_damping = 1.8;

/// Smaller weights are dropped, which keeps the coarse matrix sparse.
constexpr double least_weight = 0.1;

/// Appends rows of a scalar interpolation. It smooths by the matrix whose weak couplings have been added to
/// its diagonal, which keeps the sums of its rows.
class RowSmoother {
 public:
  RowSmoother(const RowsView& matrix, const Aggregates& aggregates, Index columns)
      : matrix_(matrix), aggregates_(aggregates), outside_(columns), weights_(columns + 1) {}

  void append(Index row, RowAppender& interpolation) {
    double sum = 0;
    const std::span<const Index> strong = select_entries(
        matrix_, row, places_,
        [&, least = aggregates_.strengths[row] * aggregates_.strengths[row]](Index /*column*/, double value) {
          sum += value;
          return -value > least;
        });
    double diagonal = std::max(sum, 0.0);
    for (const Index k : strong) diagonal -= matrix_.values[k];
    weights_.add(aggregates_.of_row[row], 1 - scalar_damping);
    for (const Index k : strong) {
      const Index other = aggregates_.of_row[matrix_.columns.items[k]];
      weights_.add(other < 0 ? outside_ : other, matrix_.values[k] * (-scalar_damping / diagonal));
    }

    const std::size_t first = interpolation.rows.values.size();
    double total = 0;
    double kept = 0;
    weights_.drain([&](Index column, double weight) {
      if (column == outside_) return;
      total += weight;
      if (weight < least_weight && column != aggregates_.of_row[row]) return;
      kept += weight;
      interpolation.add(column, weight);
    });
    for (double& weight : std::span(interpolation.rows.values).subspan(first)) weight *= total / kept;
  }

 private:
  const RowsView& matrix_;
  const Aggregates& aggregates_;
  Index outside_;  ///< stands for the rows that are in no aggregate
  RowSum<> weights_;
  Array<Index> places_;
};

/// The negatives of the norms of the blocks that couple a rank's own nodes.
SparseRows node_couplings(const RowsView& matrix, const Array<Index>& first_unknown) {
  const Index nodes = count_of(first_unknown) - 1;
  Array<Index> node_of(matrix.size());
  parallel_for(nodes, [&](Index node) {
    std::fill(node_of.begin() + first_unknown[node], node_of.begin() + first_unknown[node + 1], node);
  });
  return build_rows(nodes, pieces_for(nodes), 16, [&](Index begin, Index end, RowAppender& couplings) {
    RowSum squares(nodes);
    for (Index node = begin; node < end; ++node, couplings.close()) {
      for (Index row = first_unknown[node]; row < first_unknown[node + 1]; ++row) {
        matrix.for_each_entry(row, [&](Index column, double value) {
          if (column < matrix.size() && node_of[column] != node) squares.add(node_of[column], value * value);
        });
      }
      squares.drain([&](Index other, double sum) { couplings.add(other, -std::sqrt(sum)); });
    }
  });
}

/// Makes the vectors orthonormal on some rows, by Gram and Schmidt, and returns the factor R as
/// [column][vector]. Those that depend on the others there get no column, so only as many of the first are
/// left as R has rows.
std::vector<std::vector<double>> orthonormalise(std::span<const Index> rows,
                                                std::vector<Array<double>>& vectors) {
  const auto dot = [&](std::size_t a, std::size_t b) {
    double sum = 0;
    for (const Index row : rows) sum += vectors[a][row] * vectors[b][row];
    return sum;
  };
  std::vector<std::vector<double>> factor;
  for (std::size_t k = 0; k < vectors.size(); ++k) {
    const double whole = dot(k, k);
    for (std::size_t column = 0; column < factor.size(); ++column) {
      const double overlap = factor[column][k] = dot(column, k);
      for (const Index row : rows) vectors[k][row] -= overlap * vectors[column][row];
    }
    const double left = dot(k, k);
    if (!(left > 1e-20 * whole)) continue;
    for (const Index row : rows) vectors[factor.size()][row] = vectors[k][row] / std::sqrt(left);
    factor.emplace_back(vectors.size(), 0.0)[k] = std::sqrt(left);
  }
  return factor;
}

}  // namespace

RankRows plain_aggregation(const Comm& comm, const RowsView& matrix, NearNullSpace& space) {
  const Aggregates aggregates(node_couplings(matrix, space.first_unknown).view());
  Array<Index> aggregate_of(matrix.size());
  const Lists<Index> members =
      bucket_sort<Index>(count_of(aggregates.of_row), aggregates.count, [&](Index node, auto&& put) {
        for (Index row = space.first_unknown[node]; row < space.first_unknown[node + 1]; ++row) {
          aggregate_of[row] = aggregates.of_row[node];
          if (aggregate_of[row] >= 0) put(aggregate_of[row], row);
        }
      });

  std::vector<std::vector<std::vector<double>>> factors(aggregates.count);
  NearNullSpace coarse{Array<Index>(aggregates.count + 1, 0), {}, space.is_constants};
  for_each_piece(aggregates.count, pieces_for(matrix.size()), [&](int /*piece*/, Index begin, Index end) {
    for (Index i = begin; i < end; ++i)
      coarse.first_unknown[i + 1] = count_of(factors[i] = orthonormalise(members[i], space.vectors));
  });
  accumulate(coarse.first_unknown, "coarse unknowns");
  for (std::size_t k = 0; k < space.vectors.size(); ++k) {
    coarse.vectors.push_back(collected<double>(aggregates.count, [&](Index i, Array<double>& entries) {
      for (const std::vector<double>& row : factors[i]) entries.push_back(row[k]);
    }));
  }

  SparseRows rows = build_rows(matrix.size(), pieces_for(matrix.size()), space.vectors.size(),
                               [&](Index begin, Index end, RowAppender& result) {
                                 for (Index row = begin; row < end; ++row, result.close()) {
                                   const Index i = aggregate_of[row];
                                   for (Index k = 0; i >= 0 && k < count_of(factors[i]); ++k) {
                                     if (space.vectors[k][row] != 0 || !space.is_constants)
                                       result.add(coarse.first_unknown[i] + k, space.vectors[k][row]);
                                   }
                                 }
                               });
  space = std::move(coarse);
  return {std::move(rows), {comm, space.first_unknown.back()}};
}

RankRows smoothed_aggregation(const Comm& comm, const RankView& matrix) {
  Aggregates aggregates(matrix.rows);
  Columns columns(comm, aggregates.count);
  if (comm.size() > 1) {
    Array<GlobalIndex> numbers = tabulated(matrix.columns.size(), [&](Index row) {
      return row < matrix.columns.own && aggregates.of_row[row] >= 0 ? columns.first + aggregates.of_row[row]
                                                                     : -1;
    });
    matrix.columns.halo(comm).update(numbers);
    Array<GlobalIndex> ghosts(numbers.begin() + matrix.columns.own, numbers.end());
    std::erase(ghosts, -1);
    columns.include(ghosts);
    for (const GlobalIndex number : std::span(numbers).subspan(matrix.columns.own))
      aggregates.of_row.push_back(number < 0 ? Aggregates::none : columns.local(number));
  }
  SparseRows rows = build_rows(matrix.rows.size(), pieces_for(matrix.rows.size()), 4,
                               [&](Index begin, Index end, RowAppender& interpolation) {
                                 RowSmoother smoother(matrix.rows, aggregates, columns.size());
                                 for (Index row = begin; row < end; ++row, interpolation.close()) {
                                   if (aggregates.of_row[row] != Aggregates::none)
                                     smoother.append(row, interpolation);
                                 }
                               });
  return {std::move(rows), std::move(columns)};
}

NearNullSpace NearNullSpace::of(const SparseMatrix& matrix) {
  const int size = matrix.block_size();
  NearNullSpace space{tabulated(matrix.map().rows() + 1, [size](Index node) { return node * size; }),
                      matrix.near_null_space};
  for (int k = 0; k < size && matrix.near_null_space.empty(); ++k)
    space.vectors.push_back(
        tabulated(space.first_unknown.back(), [=](Index i) { return i % size == k ? 1.0 : 0.0; }));
  return space;
}

RankRows smoothed_aggregation(const Comm& comm, const RankView& matrix, NearNullSpace& space) {
  return smoothed(comm, matrix, plain_aggregation(comm, matrix.rows, space).view());
}

RankRows smoothed(const Comm& comm, const RankView& matrix, const RankView& tentative) {
  const Lists<Index>& pattern = matrix.rows.columns;
  Array<double> jacobi(pattern.items.size());
  parallel_for(pattern.size(), [&](Index row) {
    double sizes = 0;
    matrix.rows.for_each_entry(row, [&](Index /*column*/, double value) { sizes += std::abs(value); });
    for (Index k = pattern.starts[row]; k < pattern.starts[row + 1]; ++k)
      jacobi[k] =
          (pattern.items[k] == row ? 1 : 0) - (sizes > 0 ? block_damping / sizes : 0) * matrix.rows.values[k];
  });
  return product(comm, {{pattern, jacobi}, matrix.columns}, tentative);
}

void NearNullSpace::inject(const RankView& interpolation) {
  const Index size = interpolation.columns.own;
  for (Array<double>& vector : vectors) {
    Array<double> coarse = filled(size, 0.0);
    parallel_for(interpolation.rows.size(), [&](Index row) {
      interpolation.rows.for_each_entry(row, [&](Index column, double weight) {
        if (weight == 1 && column < size) coarse[column] = vector[row];
      });
    });
    vector = std::move(coarse);
  }
  first_unknown.erase(std::ranges::upper_bound(first_unknown, size), first_unknown.end());
}

}  // namespace weft::solve
