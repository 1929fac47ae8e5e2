#pragma once

#include <algorithm>
#include <numbers>
#include <span>
#include <string>
#include <vector>

#include "base/array.hpp"
#include "base/comm.hpp"
#include "base/point.hpp"
#include "mesh/block.hpp"
#include "mesh/groups.hpp"
#include "mesh/node_table.hpp"

namespace weft::mesh {

struct Bounds {
  Point low{}, high{};

  /// The longest side.
  double extent() const { return std::max({high[0] - low[0], high[1] - low[1], high[2] - low[2]}); }
  void include(const Point& point) {
    for (int d = 0; d < 3; ++d) {
      low[d] = std::min(low[d], point[d]);
      high[d] = std::max(high[d], point[d]);
    }
  }
  Bounds widened(double margin) const {
    return {low - Point{margin, margin, margin}, high + Point{margin, margin, margin}};
  }
  bool meets(const Bounds& other) const {
    return low[0] <= other.high[0] && other.low[0] <= high[0] && low[1] <= other.high[1] &&
           other.low[1] <= high[1] && low[2] <= other.high[2] && other.low[2] <= high[2];
  }
  Point nearest_to(const Point& point) const {
    return {std::clamp(point[0], low[0], high[0]), std::clamp(point[1], low[1], high[1]),
            std::clamp(point[2], low[2], high[2])};
  }
};

/// The box around some points. That of none meets no other.
Bounds bounds_of(std::span<const Point> points);

/// The box around all ranks' points. Collective.
Bounds bounds_of(const Comm& comm, std::span<const Point> points);

/// A rank's part of a partitioned mesh: the vertices that it owns, every cell and facet that touches one of
/// them, and the other corners of those, which are its ghosts.
///
/// The order of an element's corners, and of the elements of a block, depends on the input alone. Cells may
/// be mirrored: the corners of a simplex are in order of their ids.
///
/// A mesh of order 2 lists all the nodes of its elements, and has them wherever this says vertices.
struct Mesh {
  // The same on all ranks.
  std::string name;
  int dimension = 0;
  Bounds bounds;
  std::vector<Group> groups;
  std::vector<Label> labels;

  Array<Point> points;            ///< the owned vertices, then the ghosts
  Array<GlobalIndex> vertex_ids;  ///< places in the input's order, not counting vertices that are in no cell
  Index owned = 0;
  Blocks<Index> blocks;  ///< the cells, and the facets that are outer or in a group

  /// Of a mesh of order 1 that stands for a curved one, for all its cells. Its own cells are straight.
  Curvature curvature{};

  /// Whether a 2D mesh stands for the body that it sweeps out about the y axis. Measures are then that
  /// body's.
  bool axisymmetric = false;

  /// The least radius of such a mesh. It gives the axis a trace of area, so that it has a mean and can take a
  /// power.
  double least_radius() const { return 1e-14 * bounds.extent(); }
  /// The length of the circle that a point sweeps out, or 1.
  double girth(const Point& point) const {
    return axisymmetric ? 2 * std::numbers::pi * std::max(point[0], least_radius()) : 1;
  }

  int order() const { return blocks[Shape::segment].order; }

  std::span<Block<Index>> cells() { return blocks.of_dimension(dimension); }
  std::span<Block<Index>> facets() { return blocks.of_dimension(dimension - 1); }
  std::span<const Block<Index>> cells() const { return blocks.of_dimension(dimension); }
  std::span<const Block<Index>> facets() const { return blocks.of_dimension(dimension - 1); }

  /// A label belongs to cells or to facets, never to both.
  bool is_cell_label(Index label) const {
    const Label& which = labels[label];
    return !which.outer && (which.groups.empty() || groups[which.groups[0]].dimension == dimension);
  }

  /// True on exactly one of the ranks that hold an element: the one that counts it in sums and writes it.
  bool owns(std::span<const Index> element) const { return element[0] < owned; }
};

/// Makes vertex `order[i]` vertex i.
void renumber_vertices(Mesh& mesh, const Array<Index>& order);

/// After ranks have added labels of their own, gives them all one sorted list of the labels in use.
/// Collective.
void unify_labels(const Comm& comm, Mesh& mesh);

}  // namespace weft::mesh
