#pragma once

#include <array>
#include <span>

#include "base/array.hpp"
#include "dg/tables.hpp"

namespace weft {

/// A vector at a cell's corner 0, then its changes from there to the other corners.
using Frame3 = std::array<Point, max_corners>;

Frame3 frame_of(std::span<const Point> field, std::span<const Index> corners);

/// All that a cell's neighbours need to know of it.
struct DgCell {
  DgCell() = default;
  DgCell(Shape the_shape, Index the_label, const Frame3& the_frame);

  Point position(const ReferencePoint& at) const;

  Shape shape;
  bool affine;
  Index label;
  double volume;
  Frame3 frame;
};

}  // namespace weft
