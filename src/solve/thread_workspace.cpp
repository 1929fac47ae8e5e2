#include <algorithm>

#include "solve/workspace.hpp"

namespace weft::solve {
namespace {

/// A piece of a vector that stays in the first cache while several others stream past it.
constexpr Index chunk = 1024;

int triangle_blocks(Index rows) { return std::clamp(rows / 1024, 1, thread_count()); }

inline double sparse_product(const SparseRows& rows, Index row, const double* x) {
  const Index* columns = rows.columns.items.data();
  const double* values = rows.values.data();
  const Index end = rows.columns.starts[row + 1];
  Index k = rows.columns.starts[row];
  double even = 0;
  double odd = 0;
  for (; k + 1 < end; k += 2) {
    even += values[k] * x[columns[k]];
    odd += values[k + 1] * x[columns[k + 1]];
  }
  return k < end ? odd + even + values[k] * x[columns[k]] : even + odd;
}

/// Sliced ELLPACK: a few rows at a time, each on a SIMD lane and padded with zeros to the longest.
class SlicedMatrix final : public Workspace::Matrix {
 public:
  explicit SlicedMatrix(const RowsView& rows) : row_starts_(copied(rows.columns.starts)) {
    starts_ = tabulated(slices() + 1, [&](Index next) {
      Index longest = 0;
      for (Index row = std::max(0, next - 1) * lanes; row < std::min(next * lanes, size()); ++row)
        longest = std::max(longest, rows.columns.length(row));
      return longest;
    });
    accumulate(starts_, "matrix entries");
    interleave<Index>(rows.columns.items, columns_);
    interleave(rows.values, values_);
  }

  void set_values(const RowsView& rows) override { interleave(rows.values, values_); }

  void multiply(double factor, const Workspace::Vector& x, const Workspace::Vector* addend,
                const Workspace::Vector& y) const override {
    const double* start = addend == nullptr ? nullptr : numbers_of(*addend);
    for_each_slice([&, from = numbers_of(x), to = numbers_of(y), start, factor](Index slice) {
      Lanes<double> sums{};
      for (Index k = starts_[slice]; k < starts_[slice + 1]; ++k) {
#pragma GCC unroll 8
        for (int lane = 0; lane < lanes; ++lane) sums[lane] += values_[k][lane] * from[columns_[k][lane]];
      }
      for (Index lane = 0, row = slice * lanes; lane < lanes && row < size(); ++lane, ++row)
        to[row] = (start == nullptr ? 0 : start[row]) + factor * sums[lane];
    });
  }

 private:
  static constexpr int lanes = 8;
  template <class T>
  using Lanes = std::array<T, lanes>;

  Index size() const { return count_of(row_starts_) - 1; }
  Index slices() const { return (size() + lanes - 1) / lanes; }

  template <class Visit>
  void for_each_slice(const Visit& shared) const {
    for_each_piece(slices(), pieces_for(row_starts_.back()), [&](int /*piece*/, Index begin, Index end) {
      const Visit visit = shared;
      for (Index slice = begin; slice < end; ++slice) visit(slice);
    });
  }

  template <class T>
  void interleave(std::span<const T> entries, Array<Lanes<T>>& result) const {
    result.resize(starts_.back());
    for_each_slice([&](Index slice) {
      std::fill(result.begin() + starts_[slice], result.begin() + starts_[slice + 1], Lanes<T>{});
      for (Index lane = 0, row = slice * lanes; lane < lanes && row < size(); ++lane, ++row) {
        for (Index k = row_starts_[row], place = starts_[slice]; k < row_starts_[row + 1]; ++k)
          result[place++][lane] = entries[k];
      }
    });
  }

  Array<Index> row_starts_, starts_;
  Array<Lanes<Index>> columns_;
  Array<Lanes<double>> values_;
};

/// For a matrix most of whose rows are empty.
class ScatteredMatrix final : public Workspace::Matrix {
 public:
  explicit ScatteredMatrix(SparseRows rows)
      : rows_(std::move(rows)),
        filled_(selected(rows_.size(), [&](Index row) { return rows_.columns.length(row) > 0; })) {}

  void set_values(const RowsView& rows) override { copy_into(rows.values, rows_.values); }

  void multiply(double factor, const Workspace::Vector& x, const Workspace::Vector* addend,
                const Workspace::Vector& y) const override {
    const double* start = addend == nullptr ? nullptr : numbers_of(*addend);
    double* to = numbers_of(y);
    if (start != to)
      parallel_for(rows_.size(), [=](Index row) { to[row] = start == nullptr ? 0 : start[row]; });
    for_each_piece(count_of(filled_), pieces_for(rows_.values.size()),
                   [&, from = numbers_of(x)](int /*piece*/, Index begin, Index end) {
                     for (const Index row : std::span(filled_).subspan(begin, end - begin))
                       to[row] += factor * sparse_product(rows_, row, from);
                   });
  }

 private:
  SparseRows rows_;
  Array<Index> filled_;
};

class ThreadTriangle final : public Workspace::Triangle {
 public:
  explicit ThreadTriangle(TriangleRows rows) : rows_(std::move(rows)) {}

  void solve(const Workspace::Vector& b, const Workspace::Vector& x) const override {
    const double* given = numbers_of(b);
    double* found = numbers_of(x);
    for_each_piece(x.size, triangle_blocks(x.size), [&](int /*piece*/, Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        const Index row = rows_.upper ? begin + end - 1 - i : i;
        found[row] =
            rows_.inverse_diagonal[row] * (given[row] - sparse_product(rows_.off_diagonal, row, found));
      }
    });
  }

 private:
  TriangleRows rows_;
};

class ThreadWorkspace final : public Workspace {
 public:
  bool is_device() const override { return false; }

  Vector vector(Index size) override {
    Vector made{{std::make_shared<Array<double>>(size)}, size};
    combine(made, 0, {}, 0);
    return made;
  }

  std::unique_ptr<Matrix> matrix(SparseRows rows) override {
    if (count_of(rows.values) >= 1.5 * rows.size()) return matrix(rows.view());
    return std::make_unique<ScatteredMatrix>(std::move(rows));
  }
  std::unique_ptr<Matrix> matrix(const RowsView& rows) override {
    return std::make_unique<SlicedMatrix>(rows);
  }
  std::unique_ptr<Triangle> triangle(TriangleRows rows) override {
    return std::make_unique<ThreadTriangle>(std::move(rows));
  }
  int blocks(Index rows) const override { return triangle_blocks(rows); }

  void write(const Vector& to, std::span<const double> values) override {
    for_each_chunk(count_of(values), [&](int /*piece*/, Index begin, Index end) {
      std::copy_n(&values[begin], end - begin, numbers_of(to) + begin);
    });
  }
  void read(const Vector& from, std::span<double> values) override {
    for_each_chunk(count_of(values), [&](int /*piece*/, Index begin, Index end) {
      std::copy_n(numbers_of(from) + begin, end - begin, &values[begin]);
    });
  }

  void combine(const Vector& y, double keep, std::span<const Term> terms, double constant) override {
    double* to = numbers_of(y);
    for_each_chunk(y.size, [&](int /*piece*/, Index begin, Index end) {
      if (keep == 0) {
        std::fill(to + begin, to + end, constant);
      } else if (keep != 1 || constant != 0) {
#pragma omp simd
        for (Index i = begin; i < end; ++i) to[i] = keep * to[i] + constant;
      }
      for (const Term& term : terms) {
        const double* from = numbers_of(*term.vector);
        const double factor = term.factor;
#pragma omp simd
        for (Index i = begin; i < end; ++i) to[i] += factor * from[i];
      }
    });
  }

  void dots(const Vector& x, std::span<const Vector* const> others, std::span<double> results) override {
    const std::size_t stride = others.size() + 8;
    std::vector<double> sums(stride * thread_count(), 0.0);
    const double* one = numbers_of(x);
    for_each_chunk(x.size, [&](int piece, Index begin, Index end) {
      for (std::size_t k = 0; k < others.size(); ++k) {
        const double* other = numbers_of(*others[k]);
        double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(8)
        for (Index i = begin; i < end; ++i) sum += one[i] * other[i];
        sums[piece * stride + k] += sum;
      }
    });
    for (std::size_t k = 0; k < others.size(); ++k) {
      results[k] = 0;
      for (std::size_t place = k; place < sums.size(); place += stride) results[k] += sums[place];
    }
  }

 private:
  template <class Task>
  static void for_each_chunk(Index count, Task&& task) {
    for_each_piece(count, pieces_for(count), [&](int piece, Index begin, Index end) {
      for (; begin < end; begin += chunk) task(piece, begin, std::min(begin + chunk, end));
    });
  }
};

}  // namespace

std::unique_ptr<Workspace> make_thread_workspace() { return std::make_unique<ThreadWorkspace>(); }

}  // namespace weft::solve
