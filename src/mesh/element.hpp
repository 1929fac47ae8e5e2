#pragma once

#include <array>
#include <cmath>
#include <span>
#include <string>

#include "base/threads.hpp"
#include "kernels/reference.hpp"
#include "mesh/mesh.hpp"

namespace weft {

inline Point operator-(const Point& a, const Point& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }
inline Point operator+(const Point& a, const Point& b) { return {a[0] + b[0], a[1] + b[1], a[2] + b[2]}; }
inline Point operator*(double a, const Point& b) { return {a * b[0], a * b[1], a * b[2]}; }
inline double dot(const Point& a, const Point& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
inline double length(const Point& a) { return std::sqrt(dot(a, a)); }
inline Point cross(const Point& a, const Point& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// One cell or facet, for the geometry that is wanted outside the hot loops: checks, probes and results.
template <Shape S>
class Element {
 public:
  static constexpr Shape shape = S;
  static constexpr int corners = corners_of(S);
  static constexpr int axes = dimension_of(S);
  static constexpr const Rule& rule = rule_for<S>;
  using Frame = std::array<Point, 3>;

  Element(const Mesh& mesh, Index index)
      : index_(index),
        vertices_(&mesh.blocks[S].vertices[static_cast<std::size_t>(index) * corners], corners) {
    for (int r = 0; r < corners; ++r) points_[r] = mesh.points[vertices_[r]];
  }

  Index index() const { return index_; }
  std::span<const Index, corners> vertices() const { return vertices_; }
  const Point& corner(int r) const { return points_[r]; }
  static const Basis& centroid() { return rule.basis[rule.size]; }

  Point position(const Basis& basis) const { return points_[0] + offset(basis.value); }
  /// The position, less that of corner 0, with all its digits however far the mesh is from the origin.
  Point offset(const std::array<double, max_corners>& weights) const {
    Point sum = weights[1] * (points_[1] - points_[0]);
    for (int r = 2; r < corners; ++r) sum = sum + weights[r] * (points_[r] - points_[0]);
    return sum;
  }

  /// The columns of the Jacobian. A cell in the plane gets the z axis as its third.
  Frame tangents(const Basis& basis) const {
    Frame frame{{{}, {}, {0, 0, 1}}};
    for (int axis = 0; axis < axes; ++axis) {
      frame[axis] = affine ? points_[axis + 1] - points_[0] : offset(basis.slope[axis]);
    }
    return frame;
  }

  /// Of a cell; negative if it is mirrored.
  double determinant(const Basis& basis) const {
    const Frame t = tangents(basis);
    return dot(t[0], cross(t[1], t[2]));
  }

  /// Real length, area or volume over that of the reference element.
  double stretch(const Basis& basis) const {
    if constexpr (axes == 3) return std::abs(determinant(basis));
    const Frame t = tangents(basis);
    return length(axes == 1 ? t[0] : cross(t[0], t[1]));
  }

  /// The integral of each shape function.
  std::array<double, corners> shares() const {
    std::array<double, corners> result{};
    if constexpr (affine) {
      result.fill(rule.weight[0] * stretch(centroid()));
    } else {
      for (int q = 0; q < rule.size; ++q) {
        const double weight = rule.weight[q] * stretch(rule.basis[q]);
        for (int r = 0; r < corners; ++r) result[r] += weight * rule.basis[q].value[r];
      }
    }
    return result;
  }

  /// The gradients of a cell's reference coordinates.
  Frame inverse(const Basis& basis) const {
    const Frame t = tangents(basis);
    const double scale = 1 / determinant(basis);
    return {scale * cross(t[1], t[2]), scale * cross(t[2], t[0]), scale * cross(t[0], t[1])};
  }

  /// `field` has an entry for each vertex of the mesh.
  template <class T>
  T value(const Basis& basis, std::span<const T> field) const {
    T sum = basis.value[0] * field[vertices_[0]];
    for (int r = 1; r < corners; ++r) sum = sum + basis.value[r] * field[vertices_[r]];
    return sum;
  }

  Point gradient(const Basis& basis, std::span<const double> field) const {
    const Frame directions = inverse(basis);
    Point sum{};
    for (int axis = 0; axis < axes; ++axis) {
      double slope = 0;
      for (int r = 1; r < corners; ++r)
        slope += basis.slope[axis][r] * (field[vertices_[r]] - field[vertices_[0]]);
      sum = sum + slope * directions[axis];
    }
    return sum;
  }

 private:
  static constexpr bool affine = is_affine(S);

  Index index_;
  std::span<const Index, corners> vertices_;
  std::array<Point, corners> points_;
};

/// Calls `visit(thread, element)` for every element of a block. The threads take consecutive ranges.
template <class Visit>
void for_each_element(const Mesh& mesh, const Block<Index>& block, Visit&& visit) {
  if (block.size() == 0) return;
  with_shape(block.shape, [&](auto shape) {
    parallel_ranges(block.size(), [&](int thread, Index begin, Index end) {
      for (Index index = begin; index < end; ++index) visit(thread, Element<shape()>(mesh, index));
    });
  });
}

/// Calls `visit(thread, shape, first, last)` for ranges of a sorted block whose elements have one label.
template <class Visit>
void for_each_run(const Block<Index>& block, Visit&& visit) {
  if (block.size() == 0) return;
  parallel_ranges(block.size(), [&](int thread, Index begin, Index end) {
    for (Index first = begin, last = 0; first < end; first = last) {
      last = std::min(end, block.end_of_label(first));
      with_shape(block.shape, [&](auto shape) { visit(thread, shape, first, last); });
    }
  });
}

/// "tetrahedron 17 at (0, 0.5, 1)", for messages.
std::string describe(const Mesh& mesh, Shape shape, Index element);

}  // namespace weft
