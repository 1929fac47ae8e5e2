#pragma once

#include <cstdint>

namespace weft {

enum class SolverMethod : std::uint8_t { amg, direct };

struct SolverSettings {
  SolverMethod method = SolverMethod::amg;
  double tolerance = 0;  ///< of the true residual over the right-hand side, on the free unknowns
  int max_iterations = 0;
};

}  // namespace weft
