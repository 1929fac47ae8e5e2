#pragma once

#include <functional>

#include "partition/domain.hpp"

namespace weft {

struct FixedPointSettings {
  double tolerance;  ///< of the change in u over u
  int max_iterations;
  double damping = 1;
};

/// Calls `improve(u)` until u stops changing, and returns how often. When that is slow, Anderson's method combines
/// the last iterates. `u` includes the ghosts, and ends as `improve` left it. Collective.
int find_fixed_point(const Domain& domain, const FixedPointSettings& settings, Array<double>& u,
                     const std::function<void(Array<double>&)>& improve);

}  // namespace weft
