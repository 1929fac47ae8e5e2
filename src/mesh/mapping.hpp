#pragma once

#include <span>

#include "kernels/basis.hpp"
#include "kernels/jacobian.hpp"
#include "mesh/mesh.hpp"

// What `Cell` does, for the few cells along a surface, whose shapes are known only at run time.
namespace weft::mesh {

/// The map from a reference cell onto a cell, at one point.
class CellMap {
 public:
  CellMap(Shape shape, std::span<const Point> nodes, const Basis& basis);

  const Point& position() const { return position_; }
  /// A hair's breadth towards the centre, where a formula that jumps on the cell's side has the cell's value.
  const Point& inside() const { return inside_; }
  double determinant() const { return determinant_; }

  /// That of a node's shape function.
  Point gradient(const Basis& basis, int node) const {
    return basis.gradient[0][node] * inverse_[0] + basis.gradient[1][node] * inverse_[1] +
           basis.gradient[2][node] * inverse_[2];
  }

  /// The outward normal of a side, as long as its area is large against that of its reference element.
  Point area(int side) const;

 private:
  Shape shape_;
  Point position_{}, inside_{};
  Jacobian::Frame tangents_{}, inverse_{};
  double determinant_ = 0;
};

/// The point of a reference cell that is `at` in the reference element of one of its sides.
ReferencePoint on_side(Shape shape, int side, const ReferencePoint& at);

/// The shape functions there. Those of the nodes off the side are exactly 0.
Basis basis_on_side(Shape shape, int order, int side, const ReferencePoint& at);

/// How far `CellMap::inside` goes, as a part of the way to the centre.
inline constexpr double hair = 1e-8;

}  // namespace weft::mesh
