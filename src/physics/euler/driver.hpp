#pragma once

#include <nlohmann/json_fwd.hpp>

#include "physics/euler/problem.hpp"
#include "physics/march.hpp"

namespace weft {

/// Finds the steady flow, stages its files, and returns its part of the summary. Collective.
nlohmann::ordered_json run_euler(FlowProblem& problem, Course& course);

/// Finds every mistake that needs no step. Collective.
void check_euler(FlowProblem& problem, Timings& timings);

}  // namespace weft
