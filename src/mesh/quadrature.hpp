#pragma once

#include <cstdint>
#include <vector>

#include "kernels/reference.hpp"

namespace weft {

enum class Accuracy : std::uint8_t {
  centroid,
  assembly,  ///< the kernels' own rule
  fine       ///< exact to degree 5, for norms of errors
};

struct QuadraturePoint {
  double weight;
  Basis basis;
};

std::vector<QuadraturePoint> quadrature(Shape shape, Accuracy accuracy);

}  // namespace weft
