#pragma once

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
};

/// The mesh of a scalar case with all that the case adds to it: its boundaries, its axis, its nodes of order
/// 2, and the couplings across its joints, which make one body of what they join.
struct JoinedMesh {
  /// Collective.
  JoinedMesh(const casefile::Case& input, LoadedMesh& loaded, Simd simd);

  /// The nodes that shape the cells: those of order 2 if there are any, and else the vertices.
  const partition::DofMap& geometry() const { return quadratic ? *quadratic : domain; }

  const partition::Domain& domain;
  const partition::Bodies& bodies;
  std::optional<partition::DofMap> quadratic;
  std::vector<Junction> junctions;  ///< the case's contacts, its periodic boundaries, and any tie of rims
};

}  // namespace weft::physics
