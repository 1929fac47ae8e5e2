#include "physics/adapt/geometry_error.hpp"

#include "base/sort.hpp"
#include "fem/cell_values.hpp"
#include "mesh/curvature.hpp"
#include "mesh/mapping.hpp"
#include "physics/adapt/estimator.hpp"

namespace weft::physics {
namespace {

/// In radians. Eleven faces round a circle are just within it.
constexpr double sharpest_smooth_angle = 0.58;

double angle_between(const Point& a, const Point& b) { return std::atan2(length(cross(a, b)), dot(a, b)); }

/// A side's outward normals at its corners.
std::array<Point, 4> corner_normals(const mesh::Mesh& mesh, const mesh::CellSide& side) {
  std::array<Point, 4> normals{side.area, side.area, side.area, side.area};
  if (mesh.order() == 1 || !mesh.blocks[side.cell_shape].is_curved(side.cell)) return normals;
  mesh::NodePoints nodes;
  std::ranges::transform(side.cell_nodes(mesh), nodes.begin(), [&](Index node) { return mesh.points[node]; });
  for (int r = 0; r < corners_of(side.shape); ++r) {
    const Basis basis = mesh::basis_on_side(side.cell_shape, 2, side.side, reference_corner(side.shape, r));
    normals[r] = mesh::CellMap(side.cell_shape, std::span(nodes).first(side.cell_nodes(mesh).size()), basis)
                     .area(side.side);
  }
  return normals;
}

}  // namespace

// Flat faces of length h that turn by an angle a lie h a / 12 from their arc, on average, and parabolas a
// fifth of that.
double geometry_error(const Linearisation& equations) {
  const partition::DofMap& dofs = equations.system.dofs();
  const mesh::Mesh& mesh = dofs.mesh;
  const Array<double> energies = energies_of(equations);
  const std::vector<mesh::CellSide> sides =
      mesh::cell_sides(mesh, [&](const mesh::Block<Index>& block, Index facet) {
        return mesh.labels[block.labels[facet]].role != mesh::Role::axis;
      });
  const auto normals = tabulated(sides.size(), [&](std::size_t i) { return corner_normals(mesh, sides[i]); });
  const auto corner_of = [&](const mesh::CellSide& side, int r) {
    return side.cell_nodes(mesh)[info(side.cell_shape).sides[side.side].corners[r]];
  };
  const auto at_vertex =
      bucket_sort<std::pair<Index, int>>(count_of(sides), mesh.owned, [&](Index i, auto&& put) {
        for (int r = 0; r < corners_of(sides[i].shape); ++r) {
          if (corner_of(sides[i], r) < mesh.owned) put(corner_of(sides[i], r), {i, r});
        }
      });

  const fem::CellValues layout(dofs.comm, mesh, 0);
  double between = 0;
  for (Index vertex = 0; vertex < mesh.owned; ++vertex) {
    for (const auto& [i, r] : at_vertex[vertex]) {
      const mesh::CellSide& side = sides[i];
      double kink = 0;
      for (const auto& [j, s] : at_vertex[vertex]) {
        const double angle = angle_between(normals[i][r], normals[j][s]);
        if (angle < sharpest_smooth_angle) kink = std::max(kink, angle);
      }
      if (kink < 1e-6) continue;
      // The cell's corners off the side give its height.
      double height = 0;
      for (const Index corner : side.cell_nodes(mesh).first(corners_of(side.cell_shape)))
        height = std::max(
            height, std::abs(dot(mesh.points[corner] - mesh.points[vertex], side.area)) / length(side.area));
      const double gap =
          kink / (mesh.dimension == 2 && mesh.blocks[side.cell_shape].is_curved(side.cell) ? 60 : 12) *
          (mesh.dimension == 2 ? length(side.area) : std::sqrt(2 * length(side.area)));
      const double volume_over_area = height / (is_simplex(side.cell_shape) ? mesh.dimension : 1);
      between += energies[layout.place_of(side.cell_shape, side.cell)] * gap / volume_over_area /
                 corners_of(side.shape);
    }
  }
  between = dofs.comm.sum(between);
  return between == 0 ? 0 : between / sum_over_cells(dofs.comm, mesh, energies);
}

}  // namespace weft::physics
