#pragma once

#include <cmath>
#include <functional>
#include <span>
#include <vector>

#include "base/simd.hpp"
#include "expression/expression.hpp"
#include "expression/interval.hpp"
#include "fem/function.hpp"
#include "mesh/locate.hpp"
#include "mesh/mesh.hpp"
#include "mesh/quadrature.hpp"
#include "mesh/sides.hpp"

namespace weft::fem {

/// In the formulas of this file, the variables of the flow stand for the gradient of u.
inline expression::Expression gradient_of_u(int axis) {
  return static_cast<expression::Variable>(static_cast<int>(expression::Variable::flow_x) + axis);
}

/// For each label, `width` formulas in x, y, z, t, u and, on cells, its gradient; or none, to skip its
/// elements.
struct Formulas {
  int width = 1;
  std::vector<std::vector<expression::Expression>> of_label;
};

/// What results are computed from.
struct Snapshot {
  const mesh::Mesh& mesh;
  std::span<const double> u;  ///< ghosts too
  double time;
  Simd simd;
  std::span<const double> second{};  ///< another function, for which the variable `rate` stands
};

/// The integrals of the formulas over all ranks, as [label][formula]. Collective.
std::vector<double> integrate(const Comm& comm, const Snapshot& snapshot, const Formulas& formulas,
                              mesh::Accuracy accuracy);

/// The distance of u from a formula, over this rank's cells.
ErrorSums errors_of(const Snapshot& snapshot, const expression::Expression& exact);

/// The formulas at the centroids, as [cell][formula] over the blocks of cells in turn.
Array<double> at_centroids(const Snapshot& snapshot, const Formulas& formulas);

/// What one sample adds to a range. NaN opens it to both sides, so that it cannot go unseen.
inline expression::Interval range_of_sample(double value) {
  return std::isnan(value) ? expression::Interval{-HUGE_VAL, HUGE_VAL} : expression::Interval{value, value};
}

/// The least and the greatest value of each label's first formula over all ranks, at the nodes of its cells
/// and, with `between_nodes`, at their quadrature points. Collective.
expression::Interval extremes(const Comm& comm, const Snapshot& snapshot, const Formulas& formulas,
                              bool between_nodes);

/// A point on a side of a cell.
struct SideSample {
  const mesh::CellSide& side;
  const Basis& basis;  ///< the cell's
  Point area;          ///< along the outward normal, with the rule's weight
  std::span<const double> values;
};

/// Where on a side to sample.
enum class SidePoints : std::uint8_t { quadrature, nodes };

/// Evaluates the formulas of each side's cell, as that cell sees them. If `flow` is given at the nodes, the
/// variables of the flow stand for it.
void sample_sides(const Snapshot& snapshot, std::span<const mesh::CellSide> sides, const Formulas& formulas,
                  const std::function<void(const SideSample&)>& take,
                  SidePoints where = SidePoints::quadrature, std::span<const Point> flow = {});

/// The formulas at some probes, as [probe][formula]. Collective.
std::vector<double> at_probes(const Comm& comm, const Snapshot& snapshot, const Formulas& formulas,
                              const mesh::Probes& probes);

}  // namespace weft::fem
