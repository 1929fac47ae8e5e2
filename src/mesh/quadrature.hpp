#pragma once

#include <cstdint>
#include <vector>

#include "kernels/element.hpp"

namespace weft::mesh {

/// The greatest height in the reference pyramid at which its shape functions can be evaluated.
inline constexpr double below_apex = 1 - 1e-13;

enum class Accuracy : std::uint8_t {
  centroid,
  nodes,     ///< for samples alone: the weights are 0
  assembly,  ///< the kernels' own rule
  fine       ///< exact to degree 2 order + 3, for norms of errors
};

struct RulePoint {
  double weight;
  ReferencePoint at;
};

/// A cube's product rule of n points along each axis, collapsed onto the shape, with the last axis running
/// fastest. It is exact to degree 2n - 1.
std::vector<RulePoint> gauss_rule(Shape shape, int n);

struct QuadraturePoint {
  double weight;
  Basis basis;
};

std::vector<QuadraturePoint> quadrature(Shape shape, int order, Accuracy accuracy);

}  // namespace weft::mesh
