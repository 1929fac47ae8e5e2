#include "mesh/validity.hpp"

#include <algorithm>
#include <limits>

#include "base/error.hpp"
#include "mesh/element.hpp"

namespace weft {
namespace {

template <Shape S>
constexpr auto corner_bases = [] {
  std::array<Basis, S == Shape::pyramid ? 4 : corners_of(S)> bases;
  for (int r = 0; r < static_cast<int>(bases.size()); ++r) bases[r] = basis_at(S, reference_corner(S, r));
  return bases;
}();

double largest(const Point& point) {
  return std::max({std::abs(point[0]), std::abs(point[1]), std::abs(point[2])});
}

/// The determinant that rounding the coordinates alone could give a flat cell.
template <Shape S>
double noise_floor(const Element<S>& cell) {
  const auto t = cell.tangents(cell.centroid());
  const double a = largest(t[0]);
  const double b = largest(t[1]);
  const double c = cell.axes == 3 ? largest(t[2]) : 0;
  const double rounding = std::numeric_limits<double>::epsilon() * (largest(cell.corner(0)) + a + b + c);
  return rounding * (cell.axes == 3 ? a * b + b * c + c * a : a + b);
}

/// What is wrong with a cell, if anything, given its determinant at the centroid.
template <Shape S>
const char* fault_of(const Element<S>& cell, double determinant) {
  const double floor = noise_floor(cell);
  if constexpr (!is_simplex(S)) {
    for (int r = 1; r < cell.corners; ++r) {
      if (std::ranges::count(cell.vertices().first(r), cell.vertices()[r]) > 0) return "lists a vertex twice";
    }
    const double sign = determinant < 0 ? -1 : 1;
    // A corner may be straight, as where a quadrilateral has two sides on one line, but not reflex.
    for (const Basis& corner : corner_bases<S>) {
      if (sign * cell.determinant(corner) < -floor - 1e-6 * std::abs(determinant)) {
        return "is tangled: it is turned inside out at one of its corners";
      }
    }
    for (int q = 0; q < cell.rule.size; ++q) {
      if (sign * cell.determinant(cell.rule.basis[q]) < -floor) return "is tangled: part of it is inside out";
    }
  }
  if (std::abs(determinant) > floor) return nullptr;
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

}  // namespace weft
