#pragma once

#include <optional>
#include <shared_mutex>
#include <unordered_map>

#include "base/router.hpp"
#include "expression/expression.hpp"
#include "expression/interval.hpp"
#include "fem/cell_values.hpp"
#include "mesh/box_tree.hpp"
#include "mesh/shape_functions.hpp"

namespace weft::fem {

/// One of a run's own fields, as formulas on another of its meshes see it. That mesh may have another order,
/// other regions and another partition. A rank keeps copies of the cells near its parts of those meshes, and
/// finds points in them by their position. Outside the cells the nearest value holds.
class SharedField {
 public:
  /// `regions` are boxes round the places where this rank evaluates it. It starts as 0. Collective.
  SharedField(const Comm& comm, const mesh::Mesh& mesh, int components,
              std::span<const mesh::Bounds> regions);

  /// Sets the components from `first` on. Collective.
  void set(int first, const CellValues& values);
  /// Makes a formula's field stand for a component or, with an axis, for its derivative. This must outlive
  /// it.
  void bind(int component, std::optional<int> axis, expression::Field& field) const;
  /// Some components at the nodes of a mesh that has the same cells, as [node][count]. They are NaN where
  /// that has others.
  Array<double> at_nodes_of(const mesh::Mesh& other, int first, int count) const;
  /// Likewise for those that are uniform in each cell, as [cell][count] over the blocks in turn.
  Array<double> at_cells_of(const mesh::Mesh& other, int first, int count) const;

  /// Whether a point is in the box round some cell.
  bool is_near(const Point& place) const;

 private:
  struct Head {
    GlobalIndex number;
    Shape shape;
    bool is_affine;
  };
  struct Site {
    Index cell = -1;
    ReferencePoint at{};
  };

  std::span<const Point> nodes_of_cell(Index cell) const;
  /// With the least of the corners' weights there, which is negative outside.
  std::pair<Site, double> site_in(Index cell, const Point& place) const;
  Site locate(const Point& place, std::span<const Index> hints) const;
  std::vector<Site> locate(const std::array<const double*, 3>& coordinates, int count) const;
  double value_at(const Site& site, int component, std::optional<int> axis) const;
  void evaluate(const std::array<const double*, 3>& coordinates, int count, int component,
                std::optional<int> axis, double* values) const;
  Index twin_of(Shape shape, std::span<const Point> corners) const;
  Array<Index> twins_of(const mesh::Mesh& other, const mesh::Block<Index>& block) const;

  Comm comm_;
  int order_, width_ = 0;  ///< the most nodes of a cell
  std::optional<Router> router_;
  Array<Head> heads_;
  Array<Point> positions_;             ///< [cell][width]
  std::vector<Array<double>> values_;  ///< [component][cell][width]
  std::vector<expression::Interval> ranges_;
  mesh::BoxTree tree_;

  /// Every assembly asks for the same batches of points again, which are known by a hash of their
  /// coordinates. One is kept when it comes the second time.
  mutable std::unordered_map<std::size_t, std::vector<Site>> batches_;
  mutable std::shared_mutex batches_lock_;
};

/// The box round a rank's part of a mesh.
inline mesh::Bounds region_of(const mesh::Mesh& mesh) { return mesh::bounds_of(mesh.points); }

}  // namespace weft::fem
