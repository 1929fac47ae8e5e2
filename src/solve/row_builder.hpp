#pragma once

#include <cstdlib>
#include <memory>
#include <new>
#include <vector>

#include "solve/sparse_rows.hpp"

// Making sparse matrices on the threads.
namespace weft::solve {

/// Adds up one sparse row in a dense one, with no branch. Its memory is touched only where it is used.
template <class Number = double>
class RowSum {
 public:
  explicit RowSum(Index columns)
      : sums_(zeros<Number>(columns)), seen_(zeros<bool>(columns)), columns_(columns + 1) {}

  /// Adds `factor` times a row of a matrix.
  void add(const Number factor, const RowsView& matrix, Index row) {
    Index count = count_;
    matrix.for_each_entry(row, [&, sums = sums_.get(), seen = seen_.get(), columns = columns_.data()](
                                   Index column, double value) {
      sums[column] += factor * value;
      columns[count] = column;
      count += static_cast<Index>(!std::exchange(seen[column], true));
    });
    count_ = count;
  }

  void add(Index column, double value) {
    sums_.get()[column] += value;
    columns_[count_] = column;
    count_ += static_cast<Index>(!std::exchange(seen_.get()[column], true));
  }

  /// Calls `take(column, sum)` for the row's entries, and starts the next.
  template <class Take>
  void drain(Take&& take) {
    for (const Index column : std::span(columns_).first(std::exchange(count_, 0))) {
      seen_.get()[column] = false;
      take(column, std::exchange(sums_.get()[column], Number{}));
    }
  }

 private:
  template <class T>
  using Zeros = std::unique_ptr<T, void (*)(void*)>;

  template <class T>
  static Zeros<T> zeros(Index count) {
    Zeros<T> memory(static_cast<T*>(std::calloc(count + 1, sizeof(T))), std::free);  // NOLINT(*-no-malloc)
    if (!memory) throw std::bad_alloc();
    return memory;
  }

  Zeros<Number> sums_;
  Zeros<bool> seen_;
  Array<Index> columns_;
  Index count_ = 0;
};

/// One thread's rows, as they are appended.
struct RowAppender {
  SparseRows rows;

  void add(Index column, double value) {
    rows.columns.items.push_back(column);
    rows.values.push_back(value);
  }
  void close() { rows.columns.close(); }
};

/// Calls `fill(begin, end, appender)` for so many blocks of rows, and joins them. `entries` is about how many
/// a row has.
template <class Fill>
SparseRows build_rows(Index rows, int blocks, std::size_t entries, Fill&& fill) {
  std::vector<RowAppender> parts(blocks);
  for_each_piece(rows, blocks, [&](int block, Index begin, Index end) {
    RowAppender own;
    own.rows.columns.starts.reserve(end - begin + 1);
    own.rows.columns.items.reserve(entries * (end - begin));
    own.rows.values.reserve(entries * (end - begin));
    fill(begin, end, own);
    parts[block] = std::move(own);
  });
  if (blocks == 1) return std::move(parts[0].rows);

  std::vector<std::size_t> offsets{0};
  for (const RowAppender& part : parts) offsets.push_back(offsets.back() + part.rows.values.size());
  SparseRows all;
  all.columns.starts.resize(rows + 1);
  all.columns.items.resize(checked_count(offsets.back(), "matrix entries"));
  all.values.resize(offsets.back());
  parallel_for_each(blocks, [&](int block) {
    const SparseRows own = std::move(parts[block].rows);
    const auto offset = static_cast<Index>(offsets[block]);
    std::ranges::copy(own.columns.items, all.columns.items.begin() + offset);
    std::ranges::copy(own.values, all.values.begin() + offset);
    const Index first = piece_of(rows, block, blocks).first;
    for (Index row = 1; row <= own.size(); ++row)
      all.columns.starts[first + row] = offset + own.columns.starts[row];
  });
  return all;
}

}  // namespace weft::solve
