#pragma once

#include "assembly/resources.hpp"
#include "case/case.hpp"
#include "flow/residual.hpp"
#include "mesh/locate.hpp"
#include "physics/patches.hpp"

namespace weft {

/// The memory of a run for each cell, from the peak on fine meshes. Most is the Jacobian and its factors.
inline double flow_cell_bytes(Shape shape) { return dimension_of(shape) == 3 ? 2000 : 1900; }

/// An Euler case on its mesh. Making one refuses a mesh or boundaries that do not suit it. Collective.
struct FlowProblem {
  FlowProblem(const Case& the_case, Domain& the_domain, const Resources& resources);

  GlobalIndex unknowns() const { return domain.vertices * (domain.mesh.dimension + 1); }

  const Case& given;
  const FlowSettings& settings;
  const Domain& domain;
  std::vector<LabelSettings> labels;
  Point drag_direction, lift_direction;
  FlowModel model;
  Dual dual;
  Probes probes;
  FlowResidual residual;
};

}  // namespace weft
