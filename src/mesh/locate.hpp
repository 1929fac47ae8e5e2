#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/comm.hpp"
#include "mesh/mesh.hpp"

namespace weft::mesh {

/// The point of a cell that stands for a place: that place itself, if it is inside.
struct CellPoint {
  Point at;      ///< in the reference cell
  double depth;  ///< the least of the corners' weights at the place, which is negative outside
};
CellPoint point_in_cell(Shape shape, int order, std::span<const Point> nodes, const Point& place);

/// Fixed points at which a field is read.
class Probes {
 public:
  /// A point may lie outside the nearest cell by a hundredth of that cell, as one on a curved wall does; it
  /// then reads the value at the wall. Collective.
  Probes(const Comm& comm, const Mesh& mesh, std::span<const Point> points);

  std::size_t size() const { return count_; }

  /// The first point that is outside the mesh.
  std::optional<Index> lost() const { return lost_; }
  bool is_lost(Index point) const { return is_lost_[point]; }
  /// The first that reads the value at the wall instead of its own.
  std::optional<Index> moved() const { return moved_; }

  /// `field` includes the ghosts. Collective.
  std::vector<double> read(std::span<const double> field) const;

  struct Place {
    Index probe;
    Shape shape;
    Index cell;
    Point at;  ///< in the reference cell
  };
  /// The probes in this rank's own cells, each on one rank only.
  const std::vector<Place>& places() const { return places_; }

 private:
  struct Term {
    Index probe, vertex;
    double weight;
  };

  Comm comm_;
  std::size_t count_;
  std::vector<Term> terms_;  ///< of the probes that this rank holds
  std::vector<Place> places_;
  std::optional<Index> lost_, moved_;
  std::vector<bool> is_lost_;
};

}  // namespace weft::mesh
