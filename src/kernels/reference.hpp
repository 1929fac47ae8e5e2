#pragma once

#include <array>
#include <numbers>

#include "kernels/shape.hpp"

namespace weft {

using ReferencePoint = std::array<double, 3>;

/// The shape functions at one point of a reference cell.
struct Basis {
  std::array<double, max_corners> value{};
  std::array<std::array<double, max_corners>, 3> slope{};  ///< [axis][corner]
};

/// The corners of the reference cells, which are Gmsh's.
constexpr ReferencePoint reference_corner(Shape shape, int corner) {
  const double a = corner % 4 == 1 || corner % 4 == 2 ? 1 : -1;
  const double b = corner % 4 >= 2 ? 1 : -1;
  const auto unit = [](int which) {
    return ReferencePoint{1.0 * (which == 1), 1.0 * (which == 2), 1.0 * (which == 3)};
  };
  switch (shape) {
    case Shape::segment: return {a, 0, 0};
    case Shape::quadrilateral: return {a, b, 0};
    case Shape::hexahedron: return {a, b, corner < 4 ? -1.0 : 1.0};
    case Shape::pyramid: return corner < 4 ? ReferencePoint{a, b, 0} : unit(3);
    case Shape::prism: return {unit(corner % 3)[0], unit(corner % 3)[1], corner < 3 ? -1.0 : 1.0};
    default: return unit(corner);
  }
}

constexpr ReferencePoint reference_centroid(Shape shape) {
  switch (shape) {
    case Shape::triangle:
    case Shape::prism: return {1.0 / 3, 1.0 / 3, 0};
    case Shape::tetrahedron: return {0.25, 0.25, 0.25};
    case Shape::pyramid: return {0, 0, 0.25};
    default: return {0, 0, 0};
  }
}

/// A pyramid's functions have no slope at its apex.
constexpr Basis basis_at(Shape shape, const ReferencePoint& point) {
  const auto [x, y, z] = point;
  Basis basis;
  for (int r = 0; r < corners_of(shape); ++r) {
    const auto set = [&](double value, double dx, double dy, double dz) {
      basis.value[r] = value;
      basis.slope[0][r] = dx;
      basis.slope[1][r] = dy;
      basis.slope[2][r] = dz;
    };
    const auto [a, b, c] = reference_corner(shape, r);
    if (shape == Shape::triangle || shape == Shape::tetrahedron) {
      const double dz = shape == Shape::triangle ? 0 : -1;
      r == 0 ? set(1 - x - y + dz * z, -1, -1, dz) : set(a * x + b * y + c * z, a, b, c);
    } else if (shape == Shape::prism) {
      const double area = r % 3 == 0 ? 1 - x - y : a * x + b * y;
      const double height = (1 + c * z) / 2;
      set(area * height, (r % 3 == 0 ? -1 : a) * height, (r % 3 == 0 ? -1 : b) * height, area * c / 2);
    } else if (shape == Shape::pyramid) {
      const double rest = 1 - z;
      r == 4 ? set(z, 0, 0, 1)
             : set((rest + a * x) * (rest + b * y) / (4 * rest), a * (rest + b * y) / (4 * rest),
                   b * (rest + a * x) / (4 * rest), (a * b * x * y / (rest * rest) - 1) / 4);
    } else {
      const double u = (1 + a * x) / corners_of(shape);
      const double v = 1 + b * y;
      const double w = 1 + c * z;
      set(u * v * w, a * v * w / corners_of(shape), u * b * w, u * v * c);
    }
  }
  return basis;
}

inline constexpr int max_points = 8;

/// The quadrature rule of a shape, with its shape functions tabulated. The rules are exact for the matrices
/// of affine cells with constant coefficients. Entry `size`, one past the last point, is the centroid.
struct Rule {
  int size = 0;
  std::array<double, max_points + 1> weight{};
  std::array<ReferencePoint, max_points + 1> point{};
  alignas(64) std::array<Basis, max_points + 1> basis{};
};

constexpr Rule make_rule(Shape shape) {
  constexpr double gauss = std::numbers::inv_sqrt3;
  constexpr double root5 = 2.2360679774997896964;
  constexpr double root10 = 3.1622776601683793320;
  Rule rule;
  rule.size = shape == Shape::pyramid ? 8 : corners_of(shape);
  for (int q = 0; q < rule.size; ++q) {
    // Each point lies between a corner and the centroid.
    const auto [a, b, c] = reference_corner(shape == Shape::pyramid ? Shape::hexahedron : shape, q);
    if (shape == Shape::triangle || shape == Shape::prism) {
      rule.point[q] = {1.0 / 6 + a / 2, 1.0 / 6 + b / 2, gauss * c};
      rule.weight[q] = 1.0 / 6;
    } else if (shape == Shape::tetrahedron) {
      const double s = (5 - root5) / 20;
      rule.point[q] = {s + a * (1 - 4 * s), s + b * (1 - 4 * s), s + c * (1 - 4 * s)};
      rule.weight[q] = 1.0 / 24;
    } else if (shape == Shape::pyramid) {
      const double z = 1.0 / 3 + c * root10 / 15;
      rule.point[q] = {gauss * a * (1 - z), gauss * b * (1 - z), z};
      rule.weight[q] = 1.0 / 6 - c * root10 / 48;
    } else {
      rule.point[q] = {gauss * a, gauss * b, gauss * c};
      rule.weight[q] = 1;
    }
  }
  rule.point[rule.size] = reference_centroid(shape);
  for (int q = 0; q <= rule.size; ++q) rule.basis[q] = basis_at(shape, rule.point[q]);
  return rule;
}

template <Shape S>
inline constexpr Rule rule_for = make_rule(S);

constexpr const Rule& rule_of(Shape shape) {
  return with_shape(shape, [](auto tag) -> const Rule& { return rule_for<tag()>; });
}

}  // namespace weft
