#include "mesh/shape_functions.hpp"

#include <bit>

namespace weft::mesh {
namespace {

/// A function of one variable, and its slope.
struct Factor {
  double value, slope;
};

/// A cell is a simplex in its first axes, and a product of lines in the others.
constexpr int simplex_axes(Shape shape) {
  return is_affine(shape) ? dimension_of(shape) : shape == Shape::prism ? 2 : 0;
}

/// Where a node lies on each of those.
struct Factors {
  int first = 0, second = 0;   ///< corners of the simplex
  std::array<int, 3> along{};  ///< 0, 1 or 2, from the low end of a line
};

constexpr auto factor_table = [] {
  std::array<std::array<Factors, max_nodes>, all_shapes.size()> table{};
  for (const Shape shape : all_shapes) {
    for (int node = 0; node < nodes_of(shape, 2); ++node) {
      Factors& factors = table[static_cast<int>(shape)][node];
      const unsigned parents = quadratic_nodes(shape).parents[node];
      const unsigned corners = shape == Shape::prism ? (parents | parents >> 3) & 7 : parents;
      factors.first = std::countr_zero(corners);
      factors.second = 31 - std::countl_zero(corners);
      for (int axis = 0; axis < 3; ++axis)
        factors.along[axis] = static_cast<int>(1 + reference_node(shape, node)[axis]);
    }
  }
  return table;
}();

template <Shape S, int Order>
void evaluate_factors(const ReferencePoint& at, ShapeFunctions& functions) {
  constexpr int axes = simplex_axes(S);
  const std::array<double, 4> weights{1 - at[0] - at[1] - (axes == 3 ? at[2] : 0), at[0], at[1], at[2]};
  const auto slope_of = [](int corner, int axis) {
    return corner == 0 ? -1.0 : corner == axis + 1 ? 1.0 : 0.0;
  };
  std::array<std::array<Factor, 3>, 3> lines{};
  for (int axis = axes; axis < dimension_of(S); ++axis) {
    const double x = at[axis];
    lines[axis] = Order == 1
                      ? std::array<Factor, 3>{{{(1 - x) / 2, -0.5}, {}, {(1 + x) / 2, 0.5}}}
                      : std::array<Factor, 3>{
                            {{x * (x - 1) / 2, x - 0.5}, {1 - x * x, -2 * x}, {x * (x + 1) / 2, x + 0.5}}};
  }
  for (int node = 0; node < nodes_of(S, Order); ++node) {
    const auto& [a, b, along] = factor_table[static_cast<int>(S)][node];
    double value = 1;
    Point gradient{};
    if constexpr (axes > 0) {
      value = Order == 1 ? weights[a]
              : a == b   ? weights[a] * (2 * weights[a] - 1)
                         : 4 * weights[a] * weights[b];
      for (int axis = 0; axis < axes; ++axis)
        gradient[axis] = Order == 1 ? slope_of(a, axis)
                         : a == b   ? (4 * weights[a] - 1) * slope_of(a, axis)
                                    : 4 * (weights[a] * slope_of(b, axis) + weights[b] * slope_of(a, axis));
    }
    for (int axis = axes; axis < dimension_of(S); ++axis) {
      const Factor& line = lines[axis][along[axis]];
      for (int earlier = 0; earlier < axis; ++earlier) gradient[earlier] *= line.value;
      gradient[axis] = value * line.slope;
      value *= line.value;
    }
    functions.value[node] = value;
    functions.gradient[node] = gradient;
  }
}

}  // namespace

ShapeFunctions::ShapeFunctions(Shape shape, int order, const ReferencePoint& at) {
  if (shape != Shape::pyramid) {
    with_shape(shape, [&](auto tag) {
      order == 1 ? evaluate_factors<tag(), 1>(at, *this) : evaluate_factors<tag(), 2>(at, *this);
    });
    return;
  }
  const Basis basis = basis_at(shape, order, at);
  for (int r = 0; r < nodes_of(shape, order); ++r) {
    value[r] = basis.value[r];
    gradient[r] = {basis.gradient[0][r], basis.gradient[1][r], basis.gradient[2][r]};
  }
}

}  // namespace weft::mesh
