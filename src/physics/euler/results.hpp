#pragma once

#include <string>
#include <vector>

#include "io/write_results.hpp"
#include "physics/euler/problem.hpp"

namespace weft::physics {

// What the flow in a problem's `residual` amounts to.

double pressure_coefficient(const FlowProblem& problem, Index vertex);

/// Coefficients, over the reference area. The pitching moment, nose up, is also over the reference length.
struct Forces {
  double lift = 0, drag = 0, moment = 0;
};

/// On each of the case's boundaries; 0 on those that are no walls. The last is the total. Collective.
std::vector<Forces> forces_on(const FlowProblem& problem);

/// Ghosts too.
Array<double> pressure_of(const FlowProblem& problem);
std::vector<io::Field> flow_fields(const FlowProblem& problem);

/// The text of `surface.csv` on the root: each wall's vertices in the input's order. Collective.
std::string surface_table(const FlowProblem& problem);

}  // namespace weft::physics
