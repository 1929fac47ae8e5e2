#include "solve/distributed_matrix.hpp"

#include <numeric>

namespace weft::solve {
namespace {

/// The entries in the columns from `begin` to `end`, which it numbers from 0.
SparseRows block_of(const RowsView& matrix, Index begin, Index end) {
  const auto is_inside = [=](Index column) { return begin <= column && column < end; };
  SparseRows block;
  Array<Index>& starts = block.columns.starts;
  starts = tabulated(matrix.size() + 1, [&](Index next) {
    return next == 0 ? 0 : static_cast<Index>(std::ranges::count_if(matrix.columns[next - 1], is_inside));
  });
  accumulate(starts, "matrix entries");
  block.columns.items.resize(starts.back());
  block.values.resize(starts.back());
  parallel_for(matrix.size(), [&](Index row) {
    if (block.columns.length(row) == 0) return;
    Index next = starts[row];
    matrix.for_each_entry(row, [&](Index column, double value) {
      if (!is_inside(column)) return;
      block.columns.items[next] = column - begin;
      block.values[next++] = value;
    });
  });
  return block;
}

SparseRows diagonal_block(const RankView& matrix) { return block_of(matrix.rows, 0, matrix.columns.own); }

SparseRows off_diagonal_block(const RankView& matrix) {
  return block_of(matrix.rows, matrix.columns.own, matrix.columns.size());
}

}  // namespace

DistributedMatrix::DistributedMatrix(const Comm& comm, Workspace& workspace, RankRows matrix)
    : workspace_(&workspace) {
  connect(comm, matrix.view());
  if (!diagonal_) diagonal_ = workspace.matrix(std::move(matrix.rows));
}

DistributedMatrix::DistributedMatrix(const Comm& comm, Workspace& workspace, const RankView& matrix)
    : workspace_(&workspace) {
  connect(comm, matrix);
  if (!diagonal_) diagonal_ = workspace.matrix(matrix.rows);
}

void DistributedMatrix::connect(const Comm& comm, const RankView& matrix) {
  if (comm.size() == 1) return;
  halo_ = matrix.columns.halo(comm);
  incoming_.resize(matrix.columns.ghosts.size());
  if (incoming_.empty() && halo_->shared().empty()) return halo_.reset();

  SparseRows picking;
  picking.values.assign(halo_->shared().size(), 1.0);
  picking.columns.items = halo_->shared();
  picking.columns.starts.resize(picking.values.size() + 1);
  std::iota(picking.columns.starts.begin(), picking.columns.starts.end(), 0);
  picked_ = workspace_->vector(picking.size());
  picking_ = workspace_->matrix(std::move(picking));
  if (incoming_.empty()) return;
  ghosts_ = workspace_->vector(count_of(incoming_));
  diagonal_ = workspace_->matrix(diagonal_block(matrix));
  off_diagonal_ = workspace_->matrix(off_diagonal_block(matrix));
}

void DistributedMatrix::set_values(const RankView& matrix) {
  if (!off_diagonal_) return diagonal_->set_values(matrix.rows);
  diagonal_->set_values(diagonal_block(matrix).view());
  off_diagonal_->set_values(off_diagonal_block(matrix).view());
}

void DistributedMatrix::multiply(double factor, const Workspace::Vector& x, const Workspace::Vector* addend,
                                 const Workspace::Vector& y, const std::function<void()>& first) {
  const auto multiply_own = [&] {
    if (first) first();
    diagonal_->multiply(factor, x, addend, y);
  };
  if (!halo_) return multiply_own();

  Array<char> outgoing(picked_.size * sizeof(double));
  picking_->multiply(1, x, nullptr, picked_);
  workspace_->read(picked_, {reinterpret_cast<double*>(outgoing.data()), halo_->shared().size()});
  Exchange exchange = halo_->start_delivery(std::move(outgoing), incoming_.data(), sizeof(double));
  multiply_own();
  exchange.wait();
  if (!off_diagonal_) return;
  workspace_->write(ghosts_, incoming_);
  off_diagonal_->multiply(factor, ghosts_, &y, y);
}

}  // namespace weft::solve
