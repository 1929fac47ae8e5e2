#include "solve/galerkin.hpp"

#include "base/router.hpp"
#include "solve/row_builder.hpp"

namespace weft::solve {
namespace {

/// An entry on its way to another rank, which has that row.
struct RemoteEntry {
  Index row;
  GlobalIndex column;
  double value;
};

class RowExchange {
 public:
  void add(int rank, const RemoteEntry& entry) {
    ranks_.push_back(rank);
    entries_.push_back(entry);
  }

  /// Sends the entries, and returns so many rows: the first `kept` of a matrix, with the entries that came.
  RankRows join(const Comm& comm, const RankView& matrix, Index kept, Index rows) const {
    const Array<RemoteEntry> came = Router(comm, ranks_).send(entries_);
    const Lists<RemoteEntry> by_row = bucket_sort<RemoteEntry>(
        count_of(came), rows, [&](Index i, auto&& put) { put(came[i].row, came[i]); });
    Columns columns = matrix.columns;
    columns.include(tabulated(came.size(), [&](std::size_t i) { return came[i].column; }));
    const std::size_t length = 1 + (matrix.rows.values.size() + came.size()) / std::max(rows, 1);
    SparseRows joined =
        build_rows(rows, pieces_for(rows), length, [&](Index begin, Index end, RowAppender& all) {
          for (Index row = begin; row < end; ++row, all.close()) {
            if (row < kept)
              matrix.rows.for_each_entry(row, [&](Index column, double value) {
                all.add(column < columns.own ? column : columns.local(matrix.columns.global(column)), value);
              });
            for (const RemoteEntry& entry : by_row[row]) all.add(columns.local(entry.column), entry.value);
          }
        });
    return {std::move(joined), std::move(columns)};
  }

 private:
  Array<int> ranks_;
  Array<RemoteEntry> entries_;
};

/// A matrix with a row for each column of its left factor, the ghosts included.
class GhostedRows {
 public:
  GhostedRows(const Comm& comm, const Columns& of_left, const RankView& matrix) : own_(matrix) {
    if (!comm.any(!of_left.ghosts.empty())) return;
    struct Request {
      GlobalIndex row;
      int rank;
      Index place;
    };
    const Array<GlobalIndex>& ghosts = of_left.ghosts;
    const Router router(comm,
                        tabulated(ghosts.size(), [&](std::size_t i) { return of_left.owner_of(ghosts[i]); }));
    RowExchange exchange;
    for (const Request& request : router.send(tabulated(
             count_of(ghosts), [&](Index i) { return Request{ghosts[i], comm.rank(), of_left.own + i}; }))) {
      matrix.rows.for_each_entry(of_left.local(request.row), [&](Index column, double value) {
        exchange.add(request.rank, {request.place, matrix.columns.global(column), value});
      });
    }
    extended_ = exchange.join(comm, matrix, of_left.own, of_left.size());
  }

  RankView view() const { return extended_ ? extended_->view() : own_; }

 private:
  RankView own_;
  std::optional<RankRows> extended_;
};

/// The rows of an aggregate have the same columns, so their products are found together.
constexpr int widest_bundle = 6;

struct Bundle {
  std::array<double, widest_bundle> of_row;

  Bundle operator*(double factor) const {
    Bundle product{};
    for (int k = 0; k < widest_bundle; ++k) product.of_row[k] = of_row[k] * factor;
    return product;
  }
  void operator+=(const Bundle& other) {
    for (int k = 0; k < widest_bundle; ++k) of_row[k] += other.of_row[k];
  }
};

/// Appends rows of R A P. A row of R A is used while it is in the cache, so neither that product nor A P is
/// ever stored.
class TripleProduct {
 public:
  TripleProduct(const RowsView& r, const RankView& a, const RankView& p) : r_(r), a_(a), p_(p) {}

  /// Returns how many rows it has appended, from `row` on and before `end`.
  Index append(Index row, Index end, RowAppender& result) {
    Index count = 1;
    while (count < widest_bundle && row + count < end &&
           std::ranges::equal(r_.columns[row], r_.columns[row + count]))
      ++count;
    if (count >= 3) {
      append_bundle(row, count, result);
      return count;
    }
    r_.for_each_entry(row, [&](Index other, double weight) { fine_.add(weight, a_.rows, other); });
    fine_.drain([&](Index column, double value) { coarse_.add(value, p_.rows, column); });
    coarse_.drain([&](Index column, double value) { result.add(column, value); });
    result.close();
    return 1;
  }

 private:
  void append_bundle(Index row, Index count, RowAppender& result) {
    if (bundles_.empty()) {
      bundles_.emplace_back(a_.columns.size());
      bundles_.emplace_back(p_.columns.size());
    }
    for (Index i = 0; const Index other : r_.columns[row]) {
      Bundle weights{};
      for (Index k = 0; k < count; ++k) weights.of_row[k] = r_.values[r_.columns.starts[row + k] + i];
      bundles_[0].add(weights, a_.rows, other);
      ++i;
    }
    bundles_[0].drain([&](Index column, const Bundle& values) { bundles_[1].add(values, p_.rows, column); });
    std::vector<std::pair<Index, Bundle>> entries;
    bundles_[1].drain([&](Index column, const Bundle& values) { entries.emplace_back(column, values); });
    for (Index k = 0; k < count; ++k, result.close()) {
      for (const auto& [column, values] : entries) result.add(column, values.of_row[k]);
    }
  }

  RowsView r_;
  RankView a_, p_;
  RowSum<> fine_{a_.columns.size()}, coarse_{p_.columns.size()};
  std::vector<RowSum<Bundle>> bundles_;  ///< likewise, if there are any
};

int blocks_for_product(const RowsView& left) {
  return std::clamp(left.size(), 1, pieces_for(4 * left.values.size()));
}

}  // namespace

SparseRows transposed_rows(const RowsView& matrix, Index columns) {
  struct Entry {
    Index row, place;
  };
  Lists<Entry> entries = bucket_sort<Entry>(matrix.size(), columns, [&](Index row, auto&& put) {
    for (Index k = matrix.columns.starts[row]; k < matrix.columns.starts[row + 1]; ++k)
      put(matrix.columns.items[k], Entry{row, k});
  });
  const Array<Entry>& all = entries.items;
  return {{std::move(entries.starts), tabulated(all.size(), [&](std::size_t k) { return all[k].row; })},
          tabulated(all.size(), [&](std::size_t k) { return matrix.values[all[k].place]; })};
}

RankRows transposed(const Comm& comm, const RankView& matrix) {
  const Columns& rows = matrix.columns;
  RankRows local{transposed_rows(matrix.rows, rows.size()), {comm, matrix.rows.size()}};
  if (!comm.any(!rows.ghosts.empty())) return local;
  RowExchange exchange;
  for (Index row = rows.own; row < rows.size(); ++row) {
    const int owner = rows.owner_of(rows.global(row));
    local.rows.view().for_each_entry(row, [&](Index column, double value) {
      exchange.add(owner, {static_cast<Index>(rows.global(row) - rows.starts[owner]),
                           local.columns.global(column), value});
    });
  }
  return exchange.join(comm, local.view(), rows.own, rows.own);
}

RankRows product(const Comm& comm, const RankView& left, const RankView& right) {
  const GhostedRows factor(comm, left.columns, right);
  const RankView second = factor.view();
  return {build_rows(left.rows.size(), blocks_for_product(left.rows), 24,
                     [&](Index begin, Index end, RowAppender& result) {
                       RowSum sum(second.columns.size());
                       for (Index row = begin; row < end; ++row, result.close()) {
                         left.rows.for_each_entry(
                             row, [&](Index other, double value) { sum.add(value, second.rows, other); });
                         sum.drain([&](Index column, double value) { result.add(column, value); });
                       }
                     }),
          second.columns};
}

RankRows galerkin_product(const Comm& comm, const RankView& restriction, const RankView& matrix,
                          const RankView& interpolation) {
  const GhostedRows middle(comm, restriction.columns, matrix);
  const GhostedRows last(comm, middle.view().columns, interpolation);
  const RowsView r = restriction.rows;
  const RankView a = middle.view();
  const RankView p = last.view();
  return {build_rows(r.size(), blocks_for_product(r), 48,
                     [&](Index begin, Index end, RowAppender& result) {
                       TripleProduct rows(r, a, p);
                       for (Index row = begin; row < end;) row += rows.append(row, end, result);
                     }),
          p.columns};
}

}  // namespace weft::solve
