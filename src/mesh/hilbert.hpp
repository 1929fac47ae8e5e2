#pragma once

#include <cstdint>
#include <span>

#include "mesh/mesh.hpp"

namespace weft {

/// A curve that fills a box, so that points near each other along it are near each other in space.
class HilbertCurve {
 public:
  static constexpr int key_bits = 63;

  explicit HilbertCurve(const Bounds& bounds);

  /// How far along the curve a point lies.
  std::uint64_t key(const Point& point) const;
  Array<std::uint64_t> keys(std::span<const Point> points) const;

 private:
  Point origin_;
  double scale_;
};

}  // namespace weft
