#pragma once

#include <functional>
#include <string>

#include "base/timer.hpp"
#include "flow/residual.hpp"

namespace weft::flow {

struct PseudoTimeSettings {
  double cfl = 0;        ///< of the first step
  double tolerance = 0;  ///< of the residual over the first one
  int max_steps = 0;
};

/// Where a step of pseudo-time has led.
struct PseudoStep {
  /// A step that raises the residual leaves the flow as it was.
  bool taken() const { return fraction > 0; }

  int number = 0;
  double residual = 0;  ///< over the first one
  double cfl = 0;
  int iterations = 0;   ///< of GMRES
  double fraction = 1;  ///< of the Newton update, that the line search kept
};

struct SteadyOutcome {
  std::string method;   ///< the linear solver's name
  std::string failure;  ///< the message for a tolerance that was not met, or empty
};

/// Takes the flow to its steady state by pseudo-transient Newton-Krylov-Schwarz. `observe` is called at the
/// start and after each step, with the state in `residual`. Collective.
SteadyOutcome find_steady_flow(const partition::Domain& domain, FlowResidual& residual,
                               const PseudoTimeSettings& settings, Timings& timings,
                               const std::function<void(const PseudoStep&)>& observe);

/// Makes the solver and its first matrix, which is all that can fail before a step. Collective.
void check_steady_flow(const partition::Domain& domain, FlowResidual& residual, Timings& timings);

}  // namespace weft::flow
