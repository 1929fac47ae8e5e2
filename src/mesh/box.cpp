#include "mesh/box.hpp"

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

using Position = std::array<GlobalIndex, 3>;
using CubeCorners = std::array<int, max_corners>;  ///< bits 0, 1 and 2 are the steps in x, y and z

/// The cells of one cube or square. Simplices and prisms surround the diagonal from corner 0.
std::vector<CubeCorners> cells_of_cube(Shape shape) {
  switch (shape) {
    case Shape::triangle: return {{0, 1, 3}, {0, 3, 2}};
    case Shape::quadrilateral: return {{0, 1, 3, 2}};
    case Shape::prism: return {{0, 1, 3, 4, 5, 7}, {0, 3, 2, 4, 7, 6}};
    case Shape::hexahedron: return {{0, 1, 3, 2, 4, 5, 7, 6}};
    default: return {{0, 1, 3, 7}, {0, 3, 2, 7}, {0, 2, 6, 7}, {0, 6, 4, 7}, {0, 4, 5, 7}, {0, 5, 1, 7}};
  }
}

Position position_of(GlobalIndex index, const Position& counts) {
  return {index % counts[0], index / counts[0] % counts[1], index / counts[0] / counts[1]};
}

/// Adds the sides of a cell that lie in one wall of its cube.
void add_wall(MeshSlice& slice, Shape shape, const CubeCorners& corners,
              std::span<const GlobalIndex> vertices, int wall) {
  for (int k = 0; k < info(shape).side_count; ++k) {
    const Side& side = info(shape).sides[k];
    const auto rim = std::span(side.corners).first(corners_of(side.shape));
    if (!std::ranges::all_of(rim, [&](int r) { return (corners[r] >> (wall / 2) & 1) == wall % 2; }))
      continue;
    std::array<GlobalIndex, 4> facet{};
    std::ranges::transform(rim, facet.begin(), [&](int r) { return vertices[r]; });
    slice.blocks[side.shape].add(std::span(facet).first(rim.size()), 0, 1 + wall);
  }
}

}  // namespace

double cell_count(const Box& box) {
  double count = count_of(cells_of_cube(box.shape));
  for (int d = 0; d < dimension_of(box.shape); ++d) count *= static_cast<double>(box.cells[d]);
  return count;
}

Box box_of_about(Shape shape, double cells) {
  Box box{shape == Shape::pyramid ? Shape::tetrahedron : shape};
  const int dimension = dimension_of(shape);
  std::fill_n(box.cells.begin(), dimension,
              std::max(1L, std::lround(std::pow(cells / cell_count(box), 1.0 / dimension))));
  return box;
}

MeshSlice make_box(const Comm& comm, const Box& box) {
  MeshSlice slice;
  slice.name = "the box";
  slice.dimension = dimension_of(box.shape);
  slice.labels.emplace_back();
  for (int wall = 0; wall < 2 * slice.dimension; ++wall) {
    slice.groups.push_back(
        {slice.dimension - 1, {}, "xyz"[wall / 2] + std::string(wall % 2 == 0 ? "min" : "max")});
    slice.labels.push_back({{wall}});
  }

  const Position cubes{box.cells[0], box.cells[1], slice.dimension == 3 ? box.cells[2] : 1};
  const Position vertices{cubes[0] + 1, cubes[1] + 1, slice.dimension == 3 ? cubes[2] + 1 : 1};
  const Share my_vertices = even_share(comm, vertices[0] * vertices[1] * vertices[2]);
  slice.points.assign(checked_count(my_vertices.count, "vertices"), Point{});
  for (Index i = 0; i < count_of(slice.points); ++i) {
    const Position at = position_of(my_vertices.first + i, vertices);
    for (int d = 0; d < slice.dimension; ++d) {
      slice.points[i][d] =
          box.origin[d] + box.size[d] * (static_cast<double>(at[d]) / static_cast<double>(cubes[d]));
    }
  }

  const std::vector<CubeCorners> pattern = cells_of_cube(box.shape);
  const Share my_cubes = even_share(comm, cubes[0] * cubes[1] * cubes[2]);
  Block<GlobalIndex>& cells = slice.blocks[box.shape];
  cells.vertices.reserve(checked_count(my_cubes.count * pattern.size() * cells.corners(), "cell corners"));
  cells.numbers.reserve(my_cubes.count * pattern.size());
  cells.labels.reserve(my_cubes.count * pattern.size());
  GlobalIndex number = my_cubes.first * count_of(pattern);
  for (GlobalIndex cube = my_cubes.first; cube < my_cubes.first + my_cubes.count; ++cube) {
    const Position at = position_of(cube, cubes);
    for (const CubeCorners& corners : pattern) {
      std::array<GlobalIndex, max_corners> cell{};
      std::ranges::transform(corners, cell.begin(), [&](int c) {
        return at[0] + (c & 1) + vertices[0] * (at[1] + (c >> 1 & 1) + vertices[1] * (at[2] + (c >> 2)));
      });
      cells.add(std::span(cell).first(cells.corners()), number++, 0);
      for (int wall = 0; wall < 2 * slice.dimension; ++wall) {
        if (at[wall / 2] == (wall % 2 == 0 ? 0 : cubes[wall / 2] - 1))
          add_wall(slice, box.shape, corners, cell, wall);
      }
    }
  }
  return slice;
}

}  // namespace weft
