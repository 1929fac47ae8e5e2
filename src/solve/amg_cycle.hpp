#pragma once

#include <memory>

#include "partition/domain.hpp"

namespace weft {

/// One cycle of the default preconditioner for a domain's matrix. Every call is collective.
class AmgCycle {
 public:
  /// `fixed` marks the vertices that get no correction, ghosts too.
  AmgCycle(const Domain& domain, bool symmetric, Array<std::uint8_t> fixed);
  ~AmgCycle();
  AmgCycle(const AmgCycle&) = delete;
  AmgCycle& operator=(const AmgCycle&) = delete;

  void set_matrix(Array<double> values);
  /// The correction, ghosts too.
  Array<double> apply(Array<double> residual);

 private:
  struct Objects;
  std::unique_ptr<Objects> objects_;
};

}  // namespace weft
