#pragma once

#include <nlohmann/json_fwd.hpp>

#include "physics/march.hpp"
#include "physics/scalar/problem.hpp"

namespace weft {

/// Solves a problem, stages its files, and returns its part of the summary. Collective.
nlohmann::ordered_json run_scalar(const Problem& problem, Course& course);

/// Makes every check of a run that needs no solve. Collective.
void check_scalar(const Problem& problem, const std::optional<Checkpoint>& start);

}  // namespace weft
