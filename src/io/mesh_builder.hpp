#pragma once

#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/label_table.hpp"
#include "io/node_numbering.hpp"
#include "io/node_orders.hpp"
#include "mesh/slice.hpp"

namespace weft::io {

/// An element's shape, and the nodes that a file lists for it. A node with no parents is not used.
struct ElementKind {
  Shape shape;
  NodeOrder order;

  /// With its corners first. Of an element that is neither linear nor quadratic, only the nodes of the
  /// largest such element that it begins with are used. None if there are too few or too many.
  static std::optional<ElementKind> of(NodeConvention convention, Shape shape, int nodes);
  bool operator==(const ElementKind& other) const {
    return shape == other.shape && order.size == other.order.size &&
           std::memcmp(&order.parents, &other.order.parents, sizeof(order.parents)) == 0;
  }
};

/// What a file groups under one name or number, by the builder's indices. Its cells are a region. Its facets
/// and sides are a boundary or, if it has none, the outer faces that its nodes or its skin cover.
struct ElementSet {
  std::string name;
  std::optional<std::int64_t> number{};
  Array<Index> elements{};
  Array<std::pair<Index, CornerSet>> sides{};  ///< of elements
  Array<Index> nodes{};
  Array<Index> skin{};  ///< cells
};

/// The one path from a file's nodes, elements and sets to a mesh, on one rank.
class MeshBuilder {
 public:
  explicit MeshBuilder(std::string file) : file_(std::move(file)) {}

  /// Refuses one that is not finite.
  void add_point(const Point& point);
  Index point_count() const { return count_of(points_); }

  /// `nodes` are indices of points. A node that is no corner may be `NodeNumbering::absent`, and is then
  /// midway. Returns the element's index.
  Index add_element(const ElementKind& kind, std::span<const Index> nodes, GlobalIndex number);
  /// Makes room for so many more. Growing by steps would take as long as reading them.
  void expect_elements(Shape shape, std::size_t count);
  Index element_count() const { return count_of(elements_); }
  Shape shape_of(Index element) const { return elements_[element].shape; }

  /// The indices of the points with these numbers. Refuses a number that is not defined, but takes 0 for a
  /// node that is left out.
  std::span<const Index> nodes_numbered(const NodeNumbering& numbering,
                                        std::span<const std::uint64_t> numbers, GlobalIndex element,
                                        Index first_point = 0);
  /// Adds a run of elements of one kind, whose `nodes` are [element][node], with those numbers.
  void add_numbered_elements(const ElementKind& kind, std::span<const std::uint64_t> elements,
                             const NodeNumbering& numbering, std::span<const std::uint64_t> nodes,
                             Index first_point = 0);
  /// Refuses a number that several `things` have.
  NodeNumbering numbering_of(std::span<const std::uint64_t> numbers, std::string_view things) const;

  void add_set(ElementSet set);

  mesh::MeshSlice finish() &&;

 private:
  struct Element {
    Shape shape;
    Index place;  ///< in its block
  };
  struct OuterFace {
    std::array<Index, 4> corners;  ///< rising, and then the first again
    Index cell;
    CornerSet side;
  };

  std::span<const GlobalIndex> corners_of_element(Index element) const {
    return blocks_[elements_[element].shape][elements_[element].place];
  }
  void choose_kind(const ElementKind& kind);
  void add_region(const ElementSet& set, mesh::MeshSlice& mesh, LabelTable& table);
  void add_boundary(const ElementSet& set, mesh::MeshSlice& mesh, LabelTable& table);
  void find_outer_faces(int dimension);
  void add_covered_faces(ElementSet& set);

  std::string file_;
  Array<Point> points_;
  Array<Element> elements_;
  mesh::Blocks<GlobalIndex> blocks_;
  mesh::SecondOrderBlocks second_order_;
  std::vector<ElementSet> sets_;
  std::vector<OuterFace> outer_faces_;  ///< in order; only those that some set may cover
  std::vector<Index> found_;

  // Of the last element: its kind, its nodes in Weft's order, and the place of each in the file's.
  std::optional<ElementKind> kind_;
  NodeOrder kept_;
  std::array<int, max_nodes> places_{};
};

}  // namespace weft::io
