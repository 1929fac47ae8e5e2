#pragma once

#include <vector>

#include "mesh/quadrature.hpp"
#include "mesh/sides.hpp"

namespace weft::assembly {

/// Cells of one shape and label that go through the SIMD lanes together, or the same side of such cells.
struct CellRun {
  Shape shape;
  int side;  ///< -1 for the cells themselves
  bool is_affine;
  Index cell_label;
  Index label;       ///< of the facets, or again that of the cells
  double share = 1;  ///< a half for a facet that comes once for each of two cells
  Array<Index> cells{};
};

/// The cells that have one of the nodes from `first` to `end`, in an order that no layout changes.
std::vector<CellRun> cell_runs(const mesh::Mesh& mesh, Index first, Index end);
/// Likewise for the facets of some sides.
std::vector<CellRun> side_runs(const mesh::Mesh& mesh, std::span<const mesh::CellSide> sides, Index first,
                               Index end);

/// Where a run is sampled, with the shape functions of its cells.
struct RunRule {
  /// The accuracy is for cells. Sides always get the same rule.
  RunRule(const CellRun& run, int the_order, mesh::Accuracy accuracy);

  /// Of a quadratic simplex, it keeps only the points that integrate quadratics.
  void lower(Shape shape);
  /// Leaves one point with the means of the shape functions, which is exact for uniform terms on an affine
  /// cell.
  void average();

  int order;

  std::vector<mesh::QuadraturePoint> points;
  Point area{};          ///< of the side, out of the reference cell and over that of its own reference
  double thickness = 0;  ///< the reference cell's volume over the side's weights
};

}  // namespace weft::assembly
