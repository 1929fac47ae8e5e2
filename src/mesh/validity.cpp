#include "mesh/validity.hpp"

#include <algorithm>
#include <limits>

#include "base/error.hpp"
#include "base/text.hpp"
#include "mesh/cell.hpp"
#include "mesh/curvature.hpp"

namespace weft::mesh {
namespace {

/// The shape functions at an element's own nodes, but for a pyramid's apex.
template <class E>
const std::vector<Basis>& bases_at_nodes() {
  static const std::vector<Basis> bases = [] {
    std::vector<Basis> all;
    for (int r = 0; r < E::nodes; ++r) {
      if (E::shape != Shape::pyramid || r != 4)
        all.push_back(basis_at(E::shape, E::order, reference_node(E::shape, r)));
    }
    return all;
  }();
  return bases;
}

/// The determinant that rounding the coordinates alone could give a flat cell.
template <class E>
double noise_floor(const Cell<E>& cell) {
  const auto t = cell.tangents(cell.centroid());
  const double a = size_of(t[0]);
  const double b = size_of(t[1]);
  const double c = cell.axes == 3 ? size_of(t[2]) : 0;
  const double rounding = std::numeric_limits<double>::epsilon() * (size_of(cell.node(0)) + a + b + c);
  return rounding * (cell.axes == 3 ? a * b + b * c + c * a : a + b);
}

/// Whether the determinant changes sign at a node, given that at the centroid. A corner may be straight, as
/// where a quadrilateral has two sides on one line, but not reflex.
template <class E>
bool folds_at_node(const Cell<E>& cell, double determinant) {
  const double least = -noise_floor(cell) - 1e-6 * std::abs(determinant);
  return std::ranges::any_of(bases_at_nodes<E>(), [&](const Basis& node) {
    return std::copysign(1.0, determinant) * cell.determinant(node) < least;
  });
}

/// The same at a quadrature point.
template <class E>
bool folds_inside(const Cell<E>& cell, double determinant) {
  const double least = -noise_floor(cell);
  return std::ranges::any_of(std::span(E::rule().basis).first(E::points), [&](const Basis& point) {
    return std::copysign(1.0, determinant) * cell.determinant(point) < least;
  });
}

/// The part of a cell's volume that is inside out, by its quadrature.
template <class E>
double folded_share(const Cell<E>& cell, double determinant) {
  double folded = 0, whole = 0;
  for (int q = 0; q < E::points; ++q) {
    const double volume =
        E::rule().weight[q] * std::copysign(1.0, determinant) * cell.determinant(E::rule().basis[q]);
    folded += std::max(0.0, -volume);
    whole += std::abs(volume);
  }
  return folded / whole;
}

/// Whether a curved simplex is too near its straight one to fold. Along an axis, the derivatives of the
/// edges' shape functions add up to at most 8 in size, so their nodes then change no column of the Jacobian
/// by as much as 1.
template <class Straight>
bool is_nearly_straight(const Cell<Straight>& straight, std::span<const Point> nodes) {
  const auto directions = straight.inverse(straight.centroid());
  const NodeOrder& order = quadratic_nodes(Straight::shape);
  for (int k = Straight::corners; k < order.size; ++k) {
    const Point shift = displacement_of(nodes, k, order.parents[k]);
    double size = 0;
    for (const Point& direction : directions) size += std::abs(dot(direction, shift));
    if (8 * size >= 1) return false;
  }
  return true;
}

/// What is wrong with a straight cell, if anything, given its determinant at the centroid.
template <class E>
const char* fault_of(const Cell<E>& cell, double determinant) {
  if constexpr (!is_simplex(E::shape)) {
    for (int r = 1; r < cell.corners; ++r) {
      if (std::ranges::count(cell.vertices().first(r), cell.vertices()[r]) > 0) return "lists a vertex twice";
    }
    if (folds_at_node(cell, determinant)) return "is tangled: it is turned inside out at one of its corners";
    if (folds_inside(cell, determinant)) return "is tangled: part of it is inside out";
  }
  if (std::abs(determinant) > noise_floor(cell)) return nullptr;
  return cell.axes == 3 ? "is flat: it has no volume" : "is flat: it has no area";
}

}  // namespace

Array<std::uint8_t> check_cells(const Mesh& mesh, const Block<Index>& block) {
  Array<std::uint8_t> mirrored(block.size());
  for_each_element(mesh, block, [&](int /*thread*/, const auto& cell) {
    const double determinant = cell.determinant(cell.centroid());
    if (const char* fault = fault_of(cell, determinant)) {
      throw InputError("{}: {} {}. Mend the mesh there, or mesh it again.", mesh.name,
                       describe(mesh, block.shape, cell.index()), fault);
    }
    mirrored[cell.index()] = determinant < 0 ? 1 : 0;
  });
  return mirrored;
}

// The straight cell says which way round is the right one.
bool is_folded(Shape shape, std::span<const Point> nodes) {
  return with_shape(shape, [&](auto tag) {
    const Cell<Element<tag(), 1>> straight(nodes);
    if (is_simplex(tag()) && is_nearly_straight(straight, nodes)) return false;
    const Cell<Element<tag(), 2>> curved(nodes);
    const double determinant = straight.determinant(straight.centroid());
    return folds_at_node(curved, determinant) || folds_inside(curved, determinant);
  });
}

bool check_curved_cell(const std::string& mesh_name, Shape shape, GlobalIndex number,
                       std::span<const Point> nodes, bool strictly) {
  return is_folded(shape, nodes) && with_shape(shape, [&](auto tag) {
           const Cell<Element<tag(), 1>> straight(nodes);
           const Cell<Element<tag(), 2>> curved(nodes);
           const double determinant = straight.determinant(straight.centroid());
           if (!strictly && folded_share(curved, determinant) < 0.2) return true;
           throw InputError(
               "{}: {} {} at {} is curved so much that part of it is inside out. Mesh more finely there, or "
               "have "
               "the mesher untangle it (in Gmsh, Mesh.HighOrderOptimize = 2). With mesh.curved = false, all "
               "cells "
               "are straight.",
               mesh_name, info(shape).name, number,
               position_text(straight.position(straight.centroid()), dimension_of(shape)));
         });
}

}  // namespace weft::mesh
