#pragma once

#include <optional>
#include <vector>

#include "mesh/overlap.hpp"
#include "mesh/sides.hpp"
#include "partition/dof_map.hpp"

namespace weft::fem {

/// A rotation about `from`, and then a translation to `to`.
struct RigidMotion {
  Point from{}, to{};
  Point axis{0, 0, 1};
  double angle = 0;

  Point operator()(const Point& point) const;
  /// The rotation alone.
  Point turned(const Point& vector) const { return RigidMotion{{}, {}, axis, angle}(vector); }
};

/// The motion that takes one surface onto another of the same shape, back to back. Each rank gives its own
/// facets. Collective.
RigidMotion motion_between(const partition::DofMap& dofs, std::span<const mesh::CellSide> from,
                           std::span<const mesh::CellSide> to);

/// Two surfaces that are to be joined.
struct JointSurfaces {
  std::array<std::vector<mesh::CellSide>, 2> sides{};  ///< each facet on the rank that owns it
  RigidMotion motion{};                                ///< of the second onto the first
  std::optional<double> gap{};  ///< the widest to bridge; if not given, a small part of the faces' width
};

/// Where the faces of two surfaces lie on each other, whether or not their meshes match. A rank has every
/// pair in whose cells it owns a node, in an order that no layout changes. An inner facet pairs only with its
/// twin.
struct Joint {
  /// Collective.
  Joint(const partition::DofMap& dofs, const JointSurfaces& surfaces);

  struct Face {
    GlobalIndex number;     ///< of its facet
    mesh::Polygon polygon;  ///< after the motion
    Point outward;          ///< its unit normal, likewise
    bool inner;
    Shape cell_shape;
    int side;
    Index cell_label;
  };
  struct Pair {
    std::array<Face, 2> faces;
    mesh::Overlap overlap;
    double reach;  ///< the widest gap that it could have had
  };

  std::vector<Pair> pairs;
  /// For each pair, those of its first cell and then those of its second.
  Lists<partition::GlobalNode> nodes;
};

}  // namespace weft::fem
