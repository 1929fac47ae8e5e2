#pragma once

#include "base/array.hpp"
#include "kernels/basis.hpp"

namespace weft::mesh {

/// The shape functions at any point of a reference cell, as `basis_at` gives them but many times faster.
struct ShapeFunctions {
  ShapeFunctions(Shape shape, int order, const ReferencePoint& at);

  std::array<double, max_nodes> value;
  std::array<Point, max_nodes> gradient;  ///< in the reference coordinates
};

}  // namespace weft::mesh
