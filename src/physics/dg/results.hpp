#pragma once

#include <nlohmann/json_fwd.hpp>

#include "io/write_results.hpp"
#include "physics/dg/problem.hpp"

namespace weft {

// All are collective.

std::vector<double> probe_values(const DgProblem& problem, std::span<const double> u);

/// On the problem's display.
std::vector<Field> fields_of(const DgProblem& problem, const Solution& solution);

/// The summary's fields from "unknowns" to "inflow".
nlohmann::ordered_json solution_summary(const DgProblem& problem, const Solution& solution);

/// `matrix.mtx` and `rhs.mtx`, whose rows are the cells' modes, in the order of the display's vertices.
void stage_matrix(DgProblem& problem, const Solution& solution, OutputFolder& folder);

}  // namespace weft
