#pragma once

#include <nlohmann/json_fwd.hpp>

#include "physics/scalar/problem.hpp"

namespace weft {

// Both calls are collective.

/// -K grad u at each cell's centroid, as [cell][3].
Array<double> cell_fluxes(const Problem& problem, const Solution& solution);

/// The summary's fields from "unknowns" to "inflow".
nlohmann::ordered_json solution_summary(const Problem& problem, const Solution& solution);

}  // namespace weft
