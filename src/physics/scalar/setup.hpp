#pragma once

#include "physics/model.hpp"
#include "physics/scalar/reports.hpp"

namespace weft::physics {

/// A scalar case, discretised on a mesh. The case must outlive it, and every call is collective.
struct ScalarSetup {
  ScalarSetup(const casefile::Case& the_input, LoadedMesh mesh, const assembly::Resources& resources,
              Timings& timings, const Links& links = {});

  /// The report's line on the unknowns.
  void announce() const;
  /// Makes every check that needs no solve, and returns the memory that a run needs in MB.
  double check(const std::optional<io::Checkpoint>& start);
  /// The summary's fields from "unknowns" on.
  nlohmann::ordered_json summary_of(const Solution& solution, const mesh::Tallies& tallies) const;
  /// It frees the solver.
  Results results_of(const Solution& solution, RunContext& context);

  const casefile::Case& input;
  LoadedMesh loaded;
  Problem problem;
  std::unique_ptr<Discretisation> system;
  Reports reports;
  double memory_mb;
};

}  // namespace weft::physics
