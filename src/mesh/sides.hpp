#pragma once

#include <functional>
#include <vector>

#include "mesh/mesh.hpp"

namespace weft::mesh {

/// A facet, as the side of a cell behind it.
struct CellSide {
  Shape shape;
  Index facet;  ///< its place in the block of that shape
  Index label, cell_label;
  Point area;  ///< of the polygon of its corners, pointing out of the cell
  Shape cell_shape;
  Index cell;
  int side;

  std::span<const Index> nodes(const Mesh& mesh) const { return mesh.blocks[shape][facet]; }
  std::span<const Index> cell_nodes(const Mesh& mesh) const { return mesh.blocks[cell_shape][cell]; }
  GlobalIndex number(const Mesh& mesh) const { return mesh.blocks[shape].numbers[facet]; }
};

using FacetFilter = std::function<bool(const Block<Index>& block, Index facet)>;

/// For this rank's facets that are wanted, in the mesh's order. An inner one comes once for each of its
/// cells.
std::vector<CellSide> cell_sides(const Mesh& mesh, const FacetFilter& wanted);

/// Those of the outer facets whose labels are wanted.
std::vector<CellSide> outer_faces(const Mesh& mesh, const std::function<bool(Index label)>& wanted);

/// The corners of a side, rising and padded with -1, by which two cells know that they share it.
using SideKey = std::array<Index, 4>;
SideKey side_key(std::span<const Index> cell, const Side& side);

/// The area of the polygon of a side's corners, pointing out of the cell.
Point outward_area(const Mesh& mesh, Shape shape, Index cell, int side);

/// Changes the labels of the outer facets that are wanted, and returns whether any rank has one. It reorders
/// the facets. Collective.
bool relabel_facets(const Comm& comm, Mesh& mesh, const FacetFilter& wanted,
                    const std::function<void(Label&)>& change);

/// The mean of a field over some vertices; 0 if the field is empty.
Point mean_over(std::span<const Point> field, std::span<const Index> vertices);

}  // namespace weft::mesh
