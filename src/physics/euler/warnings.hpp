#pragma once

#include "physics/euler/problem.hpp"

namespace weft::physics {

// Notices of cases that converge, but hardly to what was meant. All are collective.

/// If the free stream crosses a plane of symmetry.
void warn_of_symmetry(const FlowProblem& problem);

/// If the flow at the far field is not the free stream, as in a duct. The forces then depend on beta.
void warn_of_far_field(const FlowProblem& problem);

/// If the scheme's own viscosity has spoilt the flow along the walls, as it always does at first order.
void warn_of_losses(const FlowProblem& problem);

/// If a wall has no thickness, so that the flow round its edges is singular.
void warn_of_sharp_edges(const FlowProblem& problem);

}  // namespace weft::physics
