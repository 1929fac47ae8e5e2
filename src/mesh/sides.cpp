#include "mesh/sides.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "base/point.hpp"
#include "mesh/ordering.hpp"

namespace weft::mesh {

Point mean_over(std::span<const Point> field, std::span<const Index> vertices) {
  Point sum{};
  for (const Index vertex : vertices)
    sum = sum + 1.0 / count_of(vertices) * (field.empty() ? Point{} : field[vertex]);
  return sum;
}

SideKey side_key(std::span<const Index> cell, const Side& side) {
  SideKey key{-1, -1, -1, -1};
  for (int r = 0; r < corners_of(side.shape); ++r) key[r] = cell[side.corners[r]];
  std::ranges::sort(key);
  return key;
}

Point outward_area(const Mesh& mesh, Shape shape, Index cell, int side) {
  const std::span<const Index> corners = mesh.blocks[shape][cell].first(corners_of(shape));
  const Side& rim = info(shape).sides[side];
  const auto at = [&](int r) { return mesh.points[corners[rim.corners[r % corners_of(rim.shape)]]]; };
  const Point area = rim.shape == Shape::segment ? cross(at(1) - at(0), {0, 0, 1})
                                                 : 0.5 * cross(at(2) - at(0), at(3) - at(1));
  Point outward{};
  for (int r = 0; r < corners_of(rim.shape); ++r)
    outward = outward + (at(r) - mean_over(mesh.points, corners));
  return (dot(area, outward) < 0 ? -1 : 1) * area;
}

std::vector<CellSide> cell_sides(const Mesh& mesh, const FacetFilter& wanted) {
  using Facet = std::pair<SideKey, std::pair<Shape, Index>>;
  std::vector<Facet> facets;
  Array<std::uint8_t> on_a_facet(mesh.points.size(), 0);
  for (const Block<Index>& block : mesh.facets()) {
    for (Index facet = 0; facet < block.size(); ++facet) {
      if (!wanted(block, facet)) continue;
      facets.push_back({side_key(block[facet], {block.shape, {0, 1, 2, 3}}), {block.shape, facet}});
      for (const Index vertex : block[facet]) on_a_facet[vertex] = 1;
    }
  }
  std::vector<CellSide> sides;
  if (facets.empty()) return sides;
  std::ranges::sort(facets);
  const auto is_marked = [&](Index vertex) { return vertex < 0 || on_a_facet[vertex] != 0; };
  for (const Block<Index>& block : mesh.cells()) {
    const auto is_near = [&](Index cell) {
      return std::ranges::count_if(block[cell].first(block.corners()), is_marked) >= mesh.dimension;
    };
    for (const Index cell : selected(block.size(), is_near)) {
      for (int side = 0; side < info(block.shape).side_count; ++side) {
        const SideKey key = side_key(block[cell], info(block.shape).sides[side]);
        const auto found = std::ranges::all_of(key, is_marked)
                               ? std::ranges::lower_bound(facets, key, {}, &Facet::first)
                               : facets.end();
        if (found == facets.end() || found->first != key) continue;
        const auto [shape, facet] = found->second;
        sides.push_back({shape, facet, mesh.blocks[shape].labels[facet], block.labels[cell],
                         outward_area(mesh, block.shape, cell, side), block.shape, cell, side});
      }
    }
  }
  std::ranges::stable_sort(sides, {}, [](const CellSide& side) { return std::pair(side.shape, side.facet); });
  return sides;
}

std::vector<CellSide> outer_faces(const Mesh& mesh, const std::function<bool(Index label)>& wanted) {
  return cell_sides(mesh, [&](const Block<Index>& block, Index facet) {
    return mesh.labels[block.labels[facet]].outer && wanted(block.labels[facet]);
  });
}

bool relabel_facets(const Comm& comm, Mesh& mesh, const FacetFilter& wanted,
                    const std::function<void(Label&)>& change) {
  const Index old_labels = count_of(mesh.labels);
  for (Index label = 0; label < old_labels; ++label) change(mesh.labels.emplace_back(mesh.labels[label]));
  bool found = false;
  for (Block<Index>& block : mesh.facets()) {
    for (Index facet = 0; facet < block.size(); ++facet) {
      if (!mesh.labels[block.labels[facet]].outer || !wanted(block, facet)) continue;
      block.labels[facet] += old_labels;
      found = true;
    }
  }
  unify_labels(comm, mesh);
  for (Block<Index>& block : mesh.facets()) order_elements(mesh, block);
  return comm.any(found);
}

}  // namespace weft::mesh
