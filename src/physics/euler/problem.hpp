#pragma once

#include "assembly/resources.hpp"
#include "casefile/case.hpp"
#include "flow/residual.hpp"
#include "mesh/locate.hpp"
#include "physics/meshing.hpp"
#include "physics/patches.hpp"
#include "physics/probes.hpp"

namespace weft::physics {

/// An Euler case on its mesh, which was loaded by `flow_distribution`. Making one refuses a mesh or
/// boundaries that do not suit it. Collective.
struct FlowProblem {
  FlowProblem(const casefile::Case& the_input, LoadedMesh& loaded, const assembly::Resources& resources);
  /// The same case with the stabilised scheme, back at the free stream.
  FlowProblem(const FlowProblem& plain, const assembly::Resources& resources);

  GlobalIndex unknowns() const { return domain.total_rows * (domain.mesh.dimension + 1); }

  const casefile::Case& input;
  const casefile::FlowSettings& settings;
  const partition::Domain& domain;
  bool has_thin_walls;
  std::vector<LabelSettings> labels;
  std::vector<flow::FlowBoundary> kinds;  ///< [label]
  Point drag_direction, lift_direction;
  Point moment_centre;
  flow::FlowModel model;
  flow::Dual dual;
  mesh::Probes probes;
  flow::FlowResidual residual;
};

}  // namespace weft::physics
