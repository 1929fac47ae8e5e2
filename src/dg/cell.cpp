#include "dg/cell.hpp"

#include <limits>

#include "mesh/element.hpp"

namespace weft {
namespace {

Point combined(const Frame3& frame, const std::array<double, max_corners>& weights) {
  Point sum{};
  for (int r = 1; r < max_corners; ++r) sum = sum + weights[r] * frame[r];
  return sum;
}

}  // namespace

Frame3 frame_of(std::span<const Point> field, std::span<const Index> corners) {
  Frame3 frame{field[corners[0]]};
  for (std::size_t r = 1; r < corners.size(); ++r) frame[r] = field[corners[r]] - frame[0];
  return frame;
}

DgCell::DgCell(Shape the_shape, Index the_label, const Frame3& the_frame)
    : shape(the_shape), affine(true), label(the_label), volume(0), frame(the_frame) {
  const Rule& rule = rule_of(shape);
  for (int q = 0; q < rule.size; ++q) {
    std::array<Point, 3> tangents{{{}, {}, {0, 0, 1}}};
    for (int axis = 0; axis < dimension_of(shape); ++axis) {
      tangents[axis] = combined(frame, rule.basis[q].slope[axis]);
      const double bend = length(tangents[axis] - combined(frame, rule.basis[0].slope[axis]));
      affine &=
          bend <= 8 * std::numeric_limits<double>::epsilon() * (length(frame[0]) + length(tangents[axis]));
    }
    volume += rule.weight[q] * std::abs(dot(tangents[0], cross(tangents[1], tangents[2])));
  }
}

Point DgCell::position(const ReferencePoint& at) const {
  return frame[0] + combined(frame, basis_at(shape, at).value);
}

}  // namespace weft
