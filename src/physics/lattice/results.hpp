#pragma once

#include <nlohmann/json_fwd.hpp>

#include "io/output_folder.hpp"
#include "mesh/locate.hpp"
#include "physics/lattice/problem.hpp"

namespace weft {

/// A solution on this rank's planes of a lattice, and the ghost planes around them.
struct LatticeField {
  const LatticeProblem& problem;
  Level level;
  Array<double> values;

  double operator[](const GridNode& node) const { return values[level.place(node[0], node[1], node[2])]; }
};

/// A case's probes, each in a mesh of the one cube that it is nearest to.
class LatticeProbes {
 public:
  /// Refuses a probe outside the box.
  explicit LatticeProbes(const LatticeProblem& problem);
  /// Collective.
  std::vector<double> read(const LatticeField& u) const;

 private:
  std::vector<GridNode> nodes_;
  Probes probes_;
};

// These give what the assembled path gives for the same values at the vertices. They are collective.

/// The summary's fields from "solution" to "inflow".
nlohmann::ordered_json lattice_summary(const LatticeField& u, const LatticeProbes& probes);

/// Only this makes all of a rank's cells.
void stage_lattice_fields(LatticeField u, OutputFolder& folder);

}  // namespace weft
