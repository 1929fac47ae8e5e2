#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "assembly/joint_assembler.hpp"
#include "physics/meshing.hpp"

namespace weft::physics {

/// A contact or a pair of periodic boundaries, on the nodes of the geometry.
struct Junction {
  const casefile::Patch* patch;
  const casefile::Setting* setting;  ///< its resistance or its jump
  assembly::JointLaw law;
  std::vector<fem::Joint::Pair> pairs;
  Lists<Index> nodes;
  fem::RigidMotion motion{};
};

/// The mesh of a scalar case with all that the case adds to it: its boundaries, its axis, its nodes of order
/// 2, and the couplings across its joints, which make one body of what they join.
struct JoinedMesh {
  /// Collective.
  JoinedMesh(const casefile::Case& input, LoadedMesh& loaded, Simd simd);
  /// The same, for a case that differs only in its coefficients.
  JoinedMesh(JoinedMesh base, const casefile::Case& varied);

  /// The nodes that shape the cells: those of order 2 if there are any, and else the vertices.
  const partition::DofMap& geometry() const { return quadratic ? std::as_const(*quadratic) : domain; }

  const partition::Domain& domain;
  const partition::Bodies& bodies;
  std::shared_ptr<partition::DofMap> quadratic;
  std::vector<Junction> junctions;  ///< the case's contacts, its periodic boundaries, and any tie of rims
};

/// Couples the nodes of a further dof map on such a mesh's domain. Collective.
std::vector<Junction> couple_junctions(const casefile::Case& input, partition::DofMap& dofs);

}  // namespace weft::physics
