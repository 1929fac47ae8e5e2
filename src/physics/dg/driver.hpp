#pragma once

#include <nlohmann/json_fwd.hpp>

#include "physics/dg/problem.hpp"
#include "physics/march.hpp"

namespace weft {

/// Solves a problem, stages its files, and returns its part of the summary. Collective.
nlohmann::ordered_json run_dg(DgProblem& problem, Course& course);

/// Makes the checks of a run that need no matrix of the high order. Collective.
void check_dg(const DgProblem& problem);

}  // namespace weft
