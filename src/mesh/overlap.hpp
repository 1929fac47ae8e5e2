#pragma once

#include <optional>
#include <span>
#include <vector>

#include "kernels/reference.hpp"
#include "mesh/sides.hpp"

namespace weft::mesh {

/// A segment, triangle or quadrilateral, by its corners.
struct Polygon {
  Shape shape;
  std::array<Point, 4> corners;

  std::span<const Point> rim() const { return std::span(corners).first(corners_of(shape)); }
  /// Along the normal from which the corners run anticlockwise. A segment's is to its right.
  Point area() const;
  /// The least distance across it.
  double width() const;
};

/// Its corners are in the order of the cell's side, so a mirrored cell has its normal pointing inward.
Polygon polygon_of(const Mesh& mesh, const CellSide& side);

/// Where one face lies over another, with a rule that is exact for products of their shape functions.
struct Overlap {
  struct Sample {
    double weight;                     ///< in the reference element of the first
    std::array<ReferencePoint, 2> at;  ///< in those of both
  };
  std::vector<Sample> rule;
  double area = 0;
  double gap = 0;  ///< the largest distance between the two
};

/// The second is projected along the normal of the first, and clipped by it, as in the segment-based mortar
/// method (Puso, 2004). `order` is that of the shape functions.
std::optional<Overlap> overlap_of(const Polygon& first, const Polygon& second, int order);

}  // namespace weft::mesh
