#pragma once

#include <nlohmann/json_fwd.hpp>

#include "io/write_results.hpp"
#include "physics/scalar/problem.hpp"

namespace weft {

// Both calls are collective.

/// What `solution.xdmf` shows: u, and -K grad u at each cell's centroid.
std::vector<Field> fields_of(const Problem& problem, const Solution& solution);

/// The summary's fields from "unknowns" to "inflow".
nlohmann::ordered_json solution_summary(const Problem& problem, const Solution& solution);

}  // namespace weft
