#pragma once

#include <nlohmann/json_fwd.hpp>

#include "assembly/sampling.hpp"
#include "io/write_results.hpp"
#include "physics/scalar/problem.hpp"
#include "physics/statistics.hpp"

namespace weft {

/// What `solution.xdmf` shows: u, and -K grad u at each cell's centroid.
std::vector<Field> fields_of(const Snapshot& snapshot, const std::vector<LabelSettings>& labels);
std::vector<Field> fields_of(const Problem& problem, const Solution& solution);

/// The summary's fields from "unknowns" to "inflow". Collective.
nlohmann::ordered_json solution_summary(const Problem& problem, const Solution& solution);

// Its parts, for other methods.

/// "unknowns", "solver" and "time". Collective.
nlohmann::ordered_json progress_summary(const Problem& problem, GlobalIndex unknowns,
                                        const Solution& solution);
/// From what enters through the facets of each label.
nlohmann::ordered_json inflow_summary(const Problem& problem, std::span<const double> of_label);
/// Collective.
nlohmann::ordered_json solver_summary(const Comm& comm, const Convergence& convergence,
                                      int nonlinear_iterations, double nonlinear_change);

/// The distance from an exact solution, over the parts of a mesh in turn.
class ErrorSums {
 public:
  void add(const Snapshot& snapshot, const Setting& exact);
  /// Collective.
  nlohmann::ordered_json summary(const Comm& comm) const;

 private:
  std::array<double, 2> squares_{};  ///< of the values and of the gradients
  double largest_ = 0;
};

/// For the report's line on the solve.
std::string solve_outcome(const Convergence& convergence, int nonlinear_iterations);
/// The text of `convergence.csv`.
std::string convergence_table(const Convergence& convergence);

}  // namespace weft
