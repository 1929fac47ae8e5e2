// The time of a sweep goes to fetching the matrix. So only its lower triangle is kept, in 6 bytes an entry,
// and each row of that also serves as a column of the upper one while it is in the cache.
#include "solve/gauss_seidel.hpp"

#include <cmath>
#include <limits>

#include "solve/distributed_matrix.hpp"
#include "solve/row_builder.hpp"

namespace weft::solve {
namespace {

/// How far a column lies before its row.
using Offset = std::uint16_t;

/// Zeros pad the rows of a triangle to a multiple of this, so that their loops have fewer branches to miss.
constexpr int entry_group = 4;

/// A row cancels if its positive entries add up to more than so many times its diagonal.
constexpr double most_positive = 1.7;

/// Single precision suits a matrix in which at most this share of the rows cancel.
constexpr double most_cancelling = 0.01;

template <class Real>
struct LowerRow {
  Index number;
  const Offset* offsets;
  const Real* values;
  Index length;

  template <class Visit>
  void for_each_entry(Visit&& visit) const {
    for (Index first = 0; first < length; first += entry_group) {
#pragma GCC unroll 4
      for (int k = 0; k < entry_group; ++k)
        visit(k, std::ptrdiff_t{number} - offsets[first + k], double{values[first + k]});
    }
  }

  double times(const double* x) const {
    std::array<double, 2> sums{};
    for_each_entry([&](int k, std::ptrdiff_t column, double value) { sums[k % 2] += value * x[column]; });
    return sums[0] + sums[1];
  }

  /// As a column of the upper triangle.
  void add_to(double* y, double factor) const {
    for_each_entry([&](int /*k*/, std::ptrdiff_t column, double value) { y[column] += value * factor; });
  }
};

/// A matrix as L + D + L^T + R. L couples only rows of one block that are near each other in number.
struct SymmetricRows {
  SymmetricRows(const RowsView& matrix, int blocks) : diagonal(matrix.size()), left_out(matrix.size()) {
    lower.starts.resize(matrix.size() + 1);
    std::atomic<Index> cancelling = 0;
    rest = build_rows(matrix.size(), blocks, 0, [&](Index begin, Index end, RowAppender& others) {
      Index count = 0;
      for (Index row = begin; row < end; ++row, others.close())
        count += sort_out(matrix, row, near(row, begin, end), others) ? 0 : 1;
      cancelling += count;
    });
    suits_single = cancelling <= most_cancelling * matrix.size();
    accumulate(lower.starts, "matrix entries");
    lower.items.resize(lower.starts.back());
    values.resize(lower.starts.back());
    for_each_piece(matrix.size(), blocks, [&](int /*block*/, Index begin, Index end) {
      for (Index row = begin; row < end; ++row) fill(matrix, row, near(row, begin, end).first);
    });
  }

  Lists<Offset> lower;
  Array<double> values, diagonal;
  SparseRows rest;
  Array<double> left_out;  ///< the sum of the sizes of each row of R
  bool suits_single = false;

 private:
  static std::pair<Index, Index> near(Index row, Index begin, Index end) {
    constexpr Index reach = std::numeric_limits<Offset>::max();
    return {std::max(begin, row - reach), row + std::min(end - row, reach + 1)};
  }

  /// Returns false for a row with large positive couplings. Those of thin cells cancel negative ones to more
  /// digits than a float has.
  bool sort_out(const RowsView& matrix, Index row, std::pair<Index, Index> window, RowAppender& others) {
    Index count = 0;
    Index place = -1;
    double positive = 0;
    double outside = 0;
    for (Index k = matrix.columns.starts[row], last = matrix.columns.starts[row + 1]; k < last; ++k) {
      const Index column = matrix.columns.items[k];
      const double value = matrix.values[k];
      positive += value + std::abs(value);
      place += (k + 1) * static_cast<Index>(column == row);
      if (column >= window.first && column < window.second) {
        count += static_cast<Index>(column < row) & static_cast<Index>(value != 0);
      } else if (value != 0) {
        others.add(column, value);
        outside += std::abs(value);
      }
    }
    lower.starts[row + 1] = (count + entry_group - 1) / entry_group * entry_group;
    diagonal[row] = place < 0 ? 0 : matrix.values[place];
    left_out[row] = outside;
    return positive / 2 < most_positive * diagonal[row];
  }

  void fill(const RowsView& matrix, Index row, Index nearest) {
    Offset* offsets = lower.items.data();
    double* numbers = values.data();
    Index place = lower.starts[row];
    const Index last = lower.starts[row + 1];
    for (Index k = matrix.columns.starts[row], end = matrix.columns.starts[row + 1]; k < end && place < last;
         ++k) {
      const Index column = matrix.columns.items[k];
      offsets[place] = static_cast<Offset>(row - column);
      numbers[place] = matrix.values[k];
      place += static_cast<Index>(column < row) & static_cast<Index>(column >= nearest) &
               static_cast<Index>(matrix.values[k] != 0);
    }
    for (; place < last; ++place) {
      offsets[place] = offsets[lower.starts[row]];
      numbers[place] = 0;
    }
  }
};

template <class Real>
class GaussSeidelLevel final : public Level {
 public:
  GaussSeidelLevel(const Comm& comm, Workspace& workspace, SymmetricRows rows, const Columns& columns,
                   bool multiplies)
      : workspace_(workspace), blocks_(workspace.blocks(rows.lower.size())), lower_(std::move(rows.lower)) {
    // What a block leaves out goes onto the diagonal where it is large, so that the sweep converges for any
    // positive definite matrix (Baker, Falgout, Kolev and Yang, 2011). A row with no pivot is left to the
    // other levels.
    inverse_pivots_ = tabulated(lower_.size(), [&](Index row) {
      const double own = rows.diagonal[row];
      const double left_out = rows.left_out[row];
      const double pivot = left_out <= 2.0 / 3 * std::abs(own) ? own : own + std::copysign(left_out / 2, own);
      return pivot == 0 ? 0 : 1 / pivot;
    });
    if constexpr (std::is_same_v<Real, double>) {
      swept_ = {std::move(rows.values), std::move(rows.diagonal)};
    } else {
      round(rows.values, rows.diagonal);
      if (multiplies) exact_ = {std::move(rows.values), std::move(rows.diagonal)};
    }
    if (comm.any(!rows.rest.values.empty()))
      rest_.emplace(comm, workspace, RankRows{std::move(rows.rest), columns});
  }

  void multiply(const Vector& x, const Vector& y) override {
    if (!rest_) return multiply_triangles(x, y);
    rest_->multiply(1, x, &y, y, [&] { multiply_triangles(x, y); });
  }

  void presmooth(int sweeps, const Vector& b, const Vector& x, const Vector& residual) override {
    sweep_from_zero(b, x, residual);
    if (sweeps > 1 && !correction_.memory.handle) correction_ = workspace_.vector(x.size);
    for (int i = 1; i < sweeps; ++i) {
      sweep_from_zero(residual, correction_, residual);
      workspace_.combine(x, 1, std::array{Workspace::Term{1, &correction_}}, 0);
    }
  }

  // `done` is the negative of what the other blocks and the rows that are done contribute.
  void postsmooth(int sweeps, const Vector& b, const Vector& x, const Vector& scratch) override {
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      workspace_.combine(scratch, 0, {}, 0);
      if (rest_) rest_->multiply(-1, x, &scratch, scratch);
      for_each_row(
          swept_.lower, true,
          [diagonal = swept_.diagonal.data(), inverse = inverse_pivots_.data(), right_side = numbers_of(b),
           solution = numbers_of(x), done = numbers_of(scratch)](const LowerRow<Real>& row) {
            const Index i = row.number;
            solution[i] +=
                inverse[i] * (done[i] + (right_side[i] - (row.times(solution) + diagonal[i] * solution[i])));
            row.add_to(done, -solution[i]);
          });
    }
  }

 private:
  template <class Number>
  struct Numbers {
    Array<Number> lower;
    Array<double> diagonal;
  };

  const Numbers<double>& exact() const {
    if constexpr (std::is_same_v<Real, double>)
      return swept_;
    else
      return exact_;
  }

  /// y = (L + D + L^T) x
  void multiply_triangles(const Vector& x, const Vector& y) const {
    const Numbers<double>& matrix = exact();
    for_each_row(matrix.lower, false,
                 [diagonal = matrix.diagonal.data(), from = numbers_of(x),
                  to = numbers_of(y)](const LowerRow<double>& row) {
                   const double own = from[row.number];
                   std::array<double, 2> sums{diagonal[row.number] * own};
                   row.for_each_entry([&](int k, std::ptrdiff_t column, double value) {
                     sums[k % 2] += value * from[column];
                     to[column] += value * own;
                   });
                   to[row.number] = sums[0] + sums[1];
                 });
  }

  /// The diagonal takes up what is rounded off, so the rows keep their sums and a good conductor stays one.
  void round(const Array<double>& values, const Array<double>& diagonal) {
    swept_ = {Array<Real>(values.size()), copied(diagonal)};
    for_each_row(values, false,
                 [first = values.data(), rounded = swept_.lower.data(),
                  sums = swept_.diagonal.data()](const LowerRow<double>& row) {
                   Real* next = rounded + (row.values - first);
                   double lost = 0;
                   row.for_each_entry([&](int /*k*/, std::ptrdiff_t column, double value) {
                     *next = static_cast<Real>(value);
                     sums[column] += value - *next;
                     lost += value - *next++;
                   });
                   sums[row.number] += lost;
                 });
  }

  /// The residual may be b.
  void sweep_from_zero(const Vector& b, const Vector& x, const Vector& residual) {
    for_each_row(
        swept_.lower, false,
        [diagonal = swept_.diagonal.data(), inverse = inverse_pivots_.data(), right_side = numbers_of(b),
         solution = numbers_of(x), defect = numbers_of(residual)](const LowerRow<Real>& row) {
          const Index i = row.number;
          const double remainder = right_side[i] - row.times(solution);
          const double own = solution[i] = inverse[i] * remainder;
          defect[i] = remainder - diagonal[i] * own;
          row.add_to(defect, -own);
        });
    if (rest_) rest_->multiply(-1, x, &residual, residual);
  }

  template <class Number, class Visit>
  void for_each_row(const Array<Number>& numbers, bool backwards, const Visit& shared) const {
    for_each_piece(lower_.size(), blocks_, [&](int /*block*/, Index begin, Index end) {
      const Visit visit = shared;  // which leaves its pointers in registers
      const Index* starts = lower_.starts.data();
      const Offset* offsets = lower_.items.data();
      const Number* values = numbers.data();
      const Index last = starts[lower_.size()];
      const Index step = backwards ? -1 : 1;
      for (Index row = backwards ? end - 1 : begin, count = end - begin; count > 0; row += step, --count) {
        const Index first = starts[row];
        // The processor's own prefetching stops at each page.
        const Index ahead = std::clamp(first + 256 * step, 0, last);
        __builtin_prefetch(offsets + ahead);
        __builtin_prefetch(values + ahead);
        if (sizeof(Number) > sizeof(float)) __builtin_prefetch(values + std::min(ahead + 8, last));
        visit(LowerRow<Number>{row, offsets + first, values + first, starts[row + 1] - first});
      }
    });
  }

  Workspace& workspace_;
  int blocks_;
  Lists<Offset> lower_;
  Numbers<Real> swept_;
  Numbers<double> exact_;  ///< if those are rounded
  Array<double> inverse_pivots_;
  std::optional<DistributedMatrix> rest_;
  Vector correction_;
};

bool fits_floats(std::span<const double> diagonal) {
  return selected(count_of(diagonal),
                  [&](Index row) { return !(diagonal[row] > 1e-25 && diagonal[row] < 1e30); })
      .empty();
}

}  // namespace

std::unique_ptr<Level> make_gauss_seidel_level(const Comm& comm, Workspace& workspace, const RankView& matrix,
                                               const LevelOptions& options) {
  SymmetricRows rows(matrix.rows, workspace.blocks(matrix.rows.size()));
  if (options.may_round && rows.suits_single && fits_floats(rows.diagonal))
    return std::make_unique<GaussSeidelLevel<float>>(comm, workspace, std::move(rows), matrix.columns,
                                                     options.multiplies);
  return std::make_unique<GaussSeidelLevel<double>>(comm, workspace, std::move(rows), matrix.columns,
                                                    options.multiplies);
}

}  // namespace weft::solve
