#pragma once

#include <functional>
#include <optional>

#include "partition/halo.hpp"
#include "solve/rank_rows.hpp"
#include "solve/workspace.hpp"

namespace weft::solve {

/// A matrix whose rows lie in the workspaces of several ranks. The ghosts of a vector travel while its
/// diagonal block multiplies. Every call is collective.
class DistributedMatrix {
 public:
  DistributedMatrix(const Comm& comm, Workspace& workspace, RankRows matrix);
  DistributedMatrix(const Comm& comm, Workspace& workspace, const RankView& matrix);

  /// y = addend + factor M x. `first` is more work to do while the ghosts travel, and may set the addend.
  void multiply(double factor, const Workspace::Vector& x, const Workspace::Vector* addend,
                const Workspace::Vector& y, const std::function<void()>& first = {});
  void set_values(const RankView& matrix);

 private:
  /// Makes all but the diagonal block of a rank that has no ghosts, which is the matrix as it is.
  void connect(const Comm& comm, const RankView& matrix);

  Workspace* workspace_;
  std::optional<partition::Halo> halo_;  ///< only if this rank has neighbours
  std::unique_ptr<Workspace::Matrix> diagonal_, off_diagonal_, picking_;
  Workspace::Vector picked_;  ///< what other ranks want of x
  Workspace::Vector ghosts_;
  Array<double> incoming_;
};

}  // namespace weft::solve
