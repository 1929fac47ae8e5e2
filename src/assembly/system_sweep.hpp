#pragma once

#include "assembly/cell_runs.hpp"
#include "base/simd.hpp"
#include "expression/program.hpp"
#include "fem/cell_values.hpp"
#include "kernels/laws.h"
#include "partition/index_map.hpp"

namespace weft::assembly {

/// The physics of a vector field. Each is a header in `kernels`, as kernels/system.h describes.
enum class Law : std::uint8_t { elasticity, navier_stokes };

struct LawInfo {
  int scalars;  ///< the components that follow those of its vector
  int derived;
  /// A linear law is symmetric and isotropic too, and its sides add only loads. Another gets second
  /// derivatives.
  bool is_linear;
};

constexpr LawInfo info_of(Law law) {
  return law == Law::elasticity ? LawInfo{0, STRESS_ENTRIES, true} : LawInfo{1, FLUID_DERIVED, false};
}
constexpr int components_of(Law law, int dimension) { return dimension + info_of(law).scalars; }

/// A matrix of blocks on a pattern: those of its diagonal part and of the other, each as
/// [entry][column][row].
struct BlockValues {
  const partition::Pattern& pattern;
  std::array<double*, 2> parts;
  std::size_t area;

  double* at(std::size_t place) const {
    const std::size_t inner = pattern.diagonal.items.size();
    return place < inner ? parts[0] + place * area : parts[1] + (place - inner) * area;
  }
};

/// The hot loop's view of one run.
struct SystemSweep {
  Law law;
  const mesh::Mesh& mesh;
  const CellRun& run;
  const expression::Program& program;
  std::span<const double> u;   ///< [node][component], ghosts too; or empty, for only the load
  Index first_node, end_node;  ///< those whose rows it may write
  Simd simd;
  /// The law is linear, and its matrix has the same integrand at every point of the run.
  bool has_uniform_material;
};

void add_residual(const SystemSweep& sweep, std::span<double> residual);

/// Marks the first of all the cells' contributions to a block, which takes the place of what was there.
inline constexpr std::uint32_t is_first_term = 1U << 31;

/// `places` is [cell][row][column], in the pattern and with that mark. It goes on for one more cell.
void add_jacobian(const SystemSweep& sweep, std::span<const std::uint32_t> places, const BlockValues& matrix);

/// What the law derives, at the nodes of the cells. With `projection`, which is [node][point], it is found at
/// the quadrature points and taken there by that.
void find_derived(const SystemSweep& sweep, std::span<const double> projection, fem::CellValues& values);

/// A law at one point of a joint.
struct LawAtJoint {
  Law law;
  int dimension;
  std::array<double, MOST_COEFFICIENTS> coefficients;
  double inverse_radius, layer;
  Point normal;

  using Vector = std::array<double, 4>;
  /// The flux along the normal, for these values and gradients of the components. It is affine in them.
  Vector flux(const Vector& values, const std::array<Point, 4>& gradients) const;
  double penalty(int component) const;
  double inflow(const Vector& values) const;
};

}  // namespace weft::assembly
