#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "fem/sampling.hpp"
#include "io/write_results.hpp"
#include "physics/scalar/discretisation.hpp"
#include "physics/statistics.hpp"

namespace weft::physics {

/// -K grad u, on the labels of cells.
fem::Formulas flux_formulas(const mesh::Mesh& mesh, const std::vector<LabelSettings>& labels);

/// What `solution.xdmf` shows: u, and -K grad u at each cell's centroid.
std::vector<io::Field> fields_of(const fem::Snapshot& snapshot, const std::vector<LabelSettings>& labels);
std::vector<io::Field> fields_of(const Discretisation& system, const Solution& solution);

/// The summary's fields from "unknowns" to "error". Collective.
nlohmann::ordered_json solution_summary(const Discretisation& system, const Solution& solution,
                                        const mesh::Tallies& tallies);

/// The summary's "solver". Collective.
nlohmann::ordered_json solver_summary(const Comm& comm, const solve::Convergence& convergence,
                                      int nonlinear_iterations, double nonlinear_change);

/// The largest distance of u from an exact solution at the owned nodes. Refuses a formula that is not finite.
double largest_error(const fem::Snapshot& snapshot, const casefile::Setting& exact);

/// The summary's "error", from each rank's own. Collective.
nlohmann::ordered_json error_summary(const Comm& comm, const fem::ErrorSums& sums, double largest);

/// For the report's line on the solve.
std::string solve_outcome(const solve::Convergence& convergence, int nonlinear_iterations);

/// The text of `convergence.csv`.
std::string convergence_table(const solve::Convergence& convergence);

}  // namespace weft::physics
