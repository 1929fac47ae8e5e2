#include "mesh/mapping.hpp"

#include "mesh/quadrature.hpp"

namespace weft::mesh {

CellMap::CellMap(Shape shape, std::span<const Point> nodes, const Basis& basis) : shape_(shape) {
  Point offset{};
  Point centre{};
  for (int r = 1; r < count_of(nodes); ++r) {
    const Point arm = nodes[r] - nodes[0];
    offset = offset + basis.value[r] * arm;
    centre = centre + 1.0 / count_of(nodes) * arm;
    for (int axis = 0; axis < dimension_of(shape); ++axis)
      tangents_[axis] = tangents_[axis] + basis.gradient[axis][r] * arm;
  }
  if (dimension_of(shape) == 2) tangents_[2] = {0, 0, 1};
  position_ = nodes[0] + offset;
  inside_ = position_ + hair * (centre - offset);
  const Jacobian jacobian(tangents_);
  determinant_ = jacobian.determinant();
  inverse_ = jacobian.inverse();
  if (dimension_of(shape) == 2) inverse_[2] = {};
}

// A side lies flat in its reference cell, so its tangents there are differences of its corners.
Point CellMap::area(int side) const {
  const Side& rim = info(shape_).sides[side];
  const auto tangent = [&](int to) {
    const Point edge = reference_corner(shape_, rim.corners[to]) - reference_corner(shape_, rim.corners[0]);
    return (rim.shape == Shape::triangle ? 1 : 0.5) *
           (edge[0] * tangents_[0] + edge[1] * tangents_[1] + edge[2] * tangents_[2]);
  };
  const Point across = rim.shape == Shape::segment ? tangents_[2] : tangent(corners_of(rim.shape) - 1);
  return (determinant_ < 0 ? -1 : 1) * cross(tangent(1), across);
}

ReferencePoint on_side(Shape shape, int side, const ReferencePoint& at) {
  const Side& rim = info(shape).sides[side];
  const NodeWeights weights = basis_at(rim.shape, 1, at).value;
  ReferencePoint point{};
  for (int r = 0; r < corners_of(rim.shape); ++r)
    point = point + weights[r] * reference_corner(shape, rim.corners[r]);
  return point;
}

Basis basis_on_side(Shape shape, int order, int side, const ReferencePoint& at) {
  const Side& rim = info(shape).sides[side];
  const CornerSet corners = mapped(static_cast<CornerSet>((1U << corners_of(rim.shape)) - 1), rim.corners);
  ReferencePoint point = on_side(shape, side, at);
  if (shape == Shape::pyramid) point[2] = std::min(point[2], below_apex);
  Basis basis = basis_at(shape, order, point);
  for (int r = 0; r < nodes_of(shape, order); ++r) {
    if ((quadratic_nodes(shape).parents[r] & ~corners) != 0) basis.value[r] = 0;
  }
  return basis;
}

}  // namespace weft::mesh
