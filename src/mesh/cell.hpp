#pragma once

#include <array>
#include <cmath>
#include <numeric>
#include <span>
#include <string>

#include "base/point.hpp"
#include "base/threads.hpp"
#include "kernels/element.hpp"
#include "kernels/jacobian.hpp"
#include "mesh/mesh.hpp"

namespace weft::mesh {

/// One cell or facet of an `Element`, for the geometry that is wanted outside the hot loops: checks, probes
/// and results.
template <class E>
class Cell : public E {
 public:
  using E::nodes, E::axes, E::rule;
  using Frame = Jacobian::Frame;

  Cell(const Mesh& mesh, Index index)
      : index_(index),
        vertices_(&mesh.blocks[E::shape].vertices[static_cast<std::size_t>(index) * nodes]),
        straight_(!mesh.blocks[E::shape].is_curved(index)),
        swept_(axes < 3 && mesh.axisymmetric ? &mesh : nullptr) {
    // One coordinate at a time: a wider copy would stall the loads that follow it.
#pragma GCC unroll 4
    for (int r = 0; r < nodes; ++r) {
      const Point& point = mesh.points[vertices_[r]];
      points_[r] = {point[0], point[1], point[2]};
    }
  }

  /// One that is in no mesh.
  explicit Cell(std::span<const Point> positions) { std::copy_n(positions.begin(), nodes, points_.begin()); }

  Index index() const { return index_; }
  std::span<const Index, nodes> vertices() const { return std::span<const Index, nodes>(vertices_, nodes); }
  const Point& node(int r) const { return points_[r]; }
  static const Basis& centroid() { return rule().basis[E::points]; }

  Point position(const Basis& basis) const { return points_[0] + offset(basis.value); }

  /// The position, less that of corner 0, with all its digits however far the mesh is from the origin.
  Point offset(const NodeWeights& weights) const {
    Point sum = weights[1] * (points_[1] - points_[0]);
    for (int r = 2; r < nodes; ++r) sum = sum + weights[r] * (points_[r] - points_[0]);
    return sum;
  }

  /// The columns of the Jacobian. A cell in the plane gets the z axis as its third.
  [[gnu::always_inline]] Frame tangents(const Basis& basis) const {
    Frame frame{{{}, {}, {0, 0, 1}}};
    if (has_constant_jacobian()) {
      for (int axis = 0; axis < axes; ++axis) frame[axis] = points_[axis + 1] - points_[0];
      return frame;
    }
    if constexpr (axes == 3) frame[2] = {};
    for (int r = 1; r < nodes; ++r) {
      const Point arm = points_[r] - points_[0];
#pragma GCC unroll 3
      for (int axis = 0; axis < axes; ++axis) frame[axis] = frame[axis] + basis.gradient[axis][r] * arm;
    }
    return frame;
  }

  /// Of a cell; negative if it is mirrored.
  [[gnu::always_inline]] double determinant(const Basis& basis) const {
    return Jacobian(tangents(basis)).determinant();
  }

  /// The gradients of a cell's reference coordinates.
  [[gnu::always_inline]] Frame inverse(const Basis& basis) const {
    return Jacobian(tangents(basis)).inverse();
  }

  /// Real length, area or volume over that of the reference element.
  [[gnu::always_inline]] double stretch(const Basis& basis) const {
    if constexpr (axes == 3) return std::abs(determinant(basis));
    const Frame t = tangents(basis);
    return length(axes == 1 ? t[0] : cross(t[0], t[1])) * (is_swept() ? swept_->girth(position(basis)) : 1);
  }

  /// The integral of each shape function.
  std::array<double, nodes> shares() const {
    std::array<double, nodes> result{};
    if (E::affine && !is_swept()) {
      result.fill(rule().weight[0] * stretch(centroid()));
    } else if (has_constant_jacobian() && !is_swept()) {
      // The integrals of the quadratic functions on the reference triangle and tetrahedron.
      const double size = stretch(centroid());
      result.fill(size * (axes == 2 ? 1.0 / 6 : 1.0 / 30));
      std::fill_n(result.begin(), E::corners, size * (axes == 2 ? 0 : -1.0 / 120));
    } else {
      for (int q = 0; q < E::points; ++q) {
        const double weight = rule().weight[q] * stretch(rule().basis[q]);
        for (int r = 0; r < nodes; ++r) result[r] += weight * rule().basis[q].value[r];
      }
    }
    return result;
  }

  double measure() const {
    const std::array<double, nodes> each = shares();
    return std::accumulate(each.begin(), each.end(), 0.0);
  }

  /// `field` has an entry for each node of the mesh.
  template <class T>
  T value(const Basis& basis, std::span<const T> field) const {
    T sum = basis.value[0] * field[vertices_[0]];
    for (int r = 1; r < nodes; ++r) sum = sum + basis.value[r] * field[vertices_[r]];
    return sum;
  }

  [[gnu::always_inline]] Point gradient(const Basis& basis, std::span<const double> field) const {
    const Frame directions = inverse(basis);
    Point sum{};
    for (int axis = 0; axis < axes; ++axis) {
      double along = 0;
      for (int r = 1; r < nodes; ++r)
        along += basis.gradient[axis][r] * (field[vertices_[r]] - field[vertices_[0]]);
      sum = sum + along * directions[axis];
    }
    return sum;
  }

 private:
  bool has_constant_jacobian() const { return E::affine || (is_affine(E::shape) && straight_); }
  bool is_swept() const { return axes < 3 && swept_ != nullptr; }

  Index index_ = 0;
  const Index* vertices_ = nullptr;
  bool straight_ = false;
  const Mesh* swept_ = nullptr;  ///< its mesh, if that is axisymmetric
  std::array<Point, nodes> points_;
};

/// Calls `visit(thread, cell)` for every element of a block. The threads take consecutive ranges.
template <class Visit>
void for_each_element(const Mesh& mesh, const Block<Index>& block, Visit&& visit) {
  if (block.size() == 0) return;
  with_element(block.shape, block.order, [&]<class E>(E /*element*/) {
    parallel_ranges(block.size(), [&](int thread, Index begin, Index end) {
      for (Index index = begin; index < end; ++index) visit(thread, Cell<E>(mesh, index));
    });
  });
}

/// Calls `visit(thread, element, first, last)` for ranges of a sorted block whose cells have one label.
template <class Visit>
void for_each_run(const Block<Index>& block, Visit&& visit) {
  if (block.size() == 0) return;
  parallel_ranges(block.size(), [&](int thread, Index begin, Index end) {
    for (Index first = begin, last = 0; first < end; first = last) {
      last = std::min(end, block.end_of_run(first));
      with_element(block.shape, block.order, [&](auto element) { visit(thread, element, first, last); });
    }
  });
}

/// "tetrahedron 17 at (0, 0.5, 1)", for messages.
std::string describe(const Mesh& mesh, Shape shape, Index element);

}  // namespace weft::mesh
