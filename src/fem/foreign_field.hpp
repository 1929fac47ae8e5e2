#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "expression/expression.hpp"
#include "mesh/box_tree.hpp"
#include "mesh/field_slice.hpp"

namespace weft::fem {

/// A field on another mesh, which can be evaluated anywhere in this rank's part of ours. A rank holds only
/// the cells near that part. Outside them the nearest value holds, and a field in a plane is the same for
/// every z.
class ForeignField {
 public:
  /// `regions` are boxes round the places where this rank evaluates it, and `whole` is round those of all
  /// ranks. Collective.
  ForeignField(const Comm& comm, mesh::FieldSlice slice, std::span<const mesh::Bounds> regions,
               const mesh::Bounds& whole);

  /// Where cells meet, the mean of theirs.
  Point at(Point place) const;

  /// Whether a place is further outside than the facets of a curved wall would explain.
  bool is_far_from(Point place) const;

  /// Makes a formula's field stand for one component.
  static void bind(const std::shared_ptr<const ForeignField>& data, int component, expression::Field& field);

 private:
  struct Node {
    Point position, value;
  };
  struct Head {
    GlobalIndex number;
    Shape shape;
    int order;
  };
  /// Cells with their nodes, as [cell][width].
  struct Cells {
    Array<Head> heads;
    Array<Node> nodes;
  };
  struct Reading {
    Point value, position;  ///< at the point of a cell that stands for a place
    double depth;           ///< see `CellPoint`
  };

  Cells cells_of(const Comm& comm, const mesh::FieldSlice& slice);
  void fetch(const Comm& comm, const Cells& cells, std::span<const mesh::Bounds> regions);
  std::span<const Node> nodes_of_cell(const Cells& cells, Index cell) const;
  mesh::Bounds box_of(const Cells& cells, Index cell) const;
  Point flattened(Point place) const { return {place[0], place[1], dimension_ == 2 ? 0 : place[2]}; }
  /// The barycentric coordinates of a place in a triangle or tetrahedron.
  std::array<double, 4> corner_weights(std::span<const Node> nodes, const Point& place) const;
  Reading read(Index cell, const Point& place) const;
  std::pair<Index, Reading> nearest(const Point& place) const;
  void evaluate(const std::array<const double*, 3>& coordinates, int count, int component,
                double* values) const;
  std::array<double, 2> range(const mesh::Bounds& region, int component) const;

  int dimension_;
  int components_;
  Index width_ = 0;
  mesh::Bounds whole_, extent_;
  mesh::Bounds values_;  ///< of all ranks
  Cells cells_;
  mesh::BoxTree tree_;

  /// Every assembly asks for the same batches of points again. They are known by a hash of their coordinates.
  mutable std::unordered_map<std::size_t, std::vector<double>> batches_;
  mutable std::mutex batches_lock_;
};

}  // namespace weft::fem
