#include "fem/joint.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/element.hpp"
#include "mesh/box_tree.hpp"

namespace weft::fem {
namespace {

/// Of the wider face. The corners of a circle of eight segments are a tenth of one beyond their middles.
constexpr double default_gap = 0.12;
/// The cosine of the largest angle between two faces that lie on each other.
constexpr double least_alignment = 0.7;

mesh::Polygon moved(mesh::Polygon polygon, const RigidMotion& motion) {
  for (Point& corner : std::span(polygon.corners).first(corners_of(polygon.shape))) corner = motion(corner);
  return polygon;
}

/// The faces of one surface that a rank may need.
struct NearFaces {
  NearFaces(const partition::DofMap& dofs, const JointSurfaces& surfaces, int which) {
    const mesh::Mesh& mesh = dofs.mesh;
    const RigidMotion motion = which == 1 ? surfaces.motion : RigidMotion();
    const Array<int> owners = partition::owners_of(dofs);
    for (const mesh::CellSide& side : surfaces.sides[which])
      width = std::max(width, count_of(side.cell_nodes(mesh)));
    width = dofs.comm.max(width);
    for (const mesh::CellSide& side : surfaces.sides[which]) {
      faces.push_back({side.number(mesh), moved(mesh::polygon_of(mesh, side), motion),
                       RigidMotion{{}, {}, motion.axis, motion.angle}(1 / length(side.area) * side.area),
                       !mesh.labels[side.label].outer, side.cell_shape, side.side, side.cell_label});
      for (const Index node : side.cell_nodes(mesh))
        nodes.push_back({mesh.vertex_ids[node], mesh.points[node], owners[node]});
      nodes.resize(faces.size() * width, {});
    }
  }

  void send(const Comm& comm, double reach, std::span<const mesh::Bounds> regions) {
    const mesh::Recipients recipients(
        comm, tabulated(faces.size(), [&](std::size_t i) { return box(i).widened(reach); }), regions);
    const Router router(comm, recipients.boxes, recipients.ranks);
    faces = router.send(faces);
    nodes = router.send(nodes, width);
  }

  mesh::Bounds box(std::size_t face) const { return mesh::bounds_of(faces[face].polygon.rim()); }
  std::span<const partition::GlobalNode> nodes_of_cell(std::size_t face, int order) const {
    return std::span(nodes).subspan(face * width, nodes_of(faces[face].cell_shape, order));
  }

  Array<Joint::Face> faces;
  Array<partition::GlobalNode> nodes;  ///< [face][width]
  Index width = 0;
};

/// The boxes round a rank's cells, where they are and where the motion takes them.
std::array<mesh::Bounds, 2> regions_of(const mesh::Mesh& mesh, const RigidMotion& motion) {
  return {
      mesh::bounds_of(mesh.points),
      mesh::bounds_of(tabulated(mesh.points.size(), [&](std::size_t i) { return motion(mesh.points[i]); }))};
}

struct Moments {
  Point centre, normal;
};

Moments moments_of(const partition::DofMap& dofs, std::span<const mesh::CellSide> sides) {
  const mesh::Mesh& mesh = dofs.mesh;
  std::array<std::vector<double>, 7> terms;  // the area, its first moments, and its vector
  for (const mesh::CellSide& side : sides) {
    const mesh::Polygon polygon = mesh::polygon_of(mesh, side);
    const Quadrature& rule = rule_of(side.shape, 1);
    for (int q = 0; q < rule.size; ++q) {
      const Basis basis = basis_at(side.shape, 1, rule.point[q]);
      Point place{};
      std::array<Point, 2> tangents{{{}, {0, 0, side.shape == Shape::segment ? 1.0 : 0.0}}};
      for (int r = 0; r < corners_of(side.shape); ++r) {
        const Point corner = polygon.corners[r] - mesh.bounds.low;
        place = place + basis.value[r] * corner;
        for (int axis = 0; axis < dimension_of(side.shape); ++axis)
          tangents[axis] = tangents[axis] + basis.gradient[axis][r] * corner;
      }
      terms[0].push_back(rule.weight[q] * length(cross(tangents[0], tangents[1])));
      for (int d = 0; d < 3; ++d) terms[1 + d].push_back(terms[0].back() * place[d]);
    }
    for (int d = 0; d < 3; ++d) terms[4 + d].push_back(side.area[d]);
  }
  std::array<double, 7> sums{};
  std::ranges::transform(terms, sums.begin(),
                         [&](const auto& some) { return reproducible_sum(dofs.comm, some); });
  return {mesh.bounds.low + 1 / sums[0] * Point{sums[1], sums[2], sums[3]},
          1 / sums[0] * Point{sums[4], sums[5], sums[6]}};
}

}  // namespace

// By Rodrigues's formula.
Point RigidMotion::operator()(const Point& point) const {
  if (angle == 0) return point + (to - from);
  const Point arm = point - from;
  return to + std::cos(angle) * arm + std::sin(angle) * cross(axis, arm) +
         (1 - std::cos(angle)) * dot(axis, arm) * axis;
}

// A rotation moves the centroid and turns the mean normal, both at right angles to its axis.
RigidMotion motion_between(const partition::DofMap& dofs, std::span<const mesh::CellSide> from,
                           std::span<const mesh::CellSide> to) {
  const Moments start = moments_of(dofs, from);
  const Moments end = moments_of(dofs, to);
  const Point target = -1 * end.normal;
  const Point turned = target - start.normal;
  const Point shift = end.centre - start.centre;
  if (length(turned) < 1e-6) return {start.centre, end.centre};
  Point axis = dofs.mesh.dimension == 2 ? Point{0, 0, 1} : cross(shift, turned);
  if (dofs.mesh.dimension == 3 && length(axis) <= 1e-3 * length(shift) * length(turned))
    axis = cross(start.normal, target);
  if (length(axis) == 0) return {start.centre, end.centre};
  axis = 1 / length(axis) * axis;
  return {start.centre, end.centre, axis,
          std::atan2(dot(axis, cross(start.normal, target)),
                     dot(start.normal, target) - dot(axis, start.normal) * dot(axis, target))};
}

Joint::Joint(const partition::DofMap& dofs, const JointSurfaces& surfaces) {
  const int order = dofs.mesh.order();
  std::array near{NearFaces(dofs, surfaces, 0), NearFaces(dofs, surfaces, 1)};
  const double rounding = 1e-12 * (dofs.mesh.bounds.extent() + size_of(dofs.mesh.bounds.low));
  const auto reach_of = [&](const Face& face) {
    return rounding + (face.inner ? 0 : surfaces.gap.value_or(default_gap * face.polygon.width()));
  };
  double reach = 0;
  for (const NearFaces& side : near) {
    for (const Face& face : side.faces) reach = std::max(reach, reach_of(face));
  }
  reach = dofs.comm.max(reach);
  const std::array regions = regions_of(dofs.mesh, surfaces.motion);
  for (NearFaces& side : near) side.send(dofs.comm, 2 * reach, regions);

  const auto is_mine = [&](int which, Index face) {
    return std::ranges::count(near[which].nodes_of_cell(face, order), dofs.comm.rank(),
                              &partition::GlobalNode::owner) > 0;
  };
  const auto box_of = [&](int which, Index face) {
    return near[which].box(face).widened(reach_of(near[which].faces[face]));
  };
  const mesh::BoxTree seconds(tabulated(count_of(near[1].faces), [&](Index j) { return box_of(1, j); }));
  const mesh::BoxTree firsts(tabulated(count_of(near[0].faces), [&](Index i) { return box_of(0, i); }));
  // The far sides of two thin sheets oppose each other too, but each has its own sheet's near side before it.
  const auto is_screened = [&](int which, Index own, const Face& other, double gap) {
    const Face& face = near[which].faces[own];
    const auto is_nearer = [&](const Face& a, const Face& b) {
      const std::optional<mesh::Overlap> overlap = mesh::overlap_of(a.polygon, b.polygon, 1);
      return overlap && overlap->gap < gap;
    };
    bool found = false;
    (which == 0 ? firsts : seconds).search(box_of(which, own), [&](Index k) {
      const Face& back = near[which].faces[k];
      found = -dot(face.outward, back.outward) >= least_alignment &&
              std::abs(dot(other.outward, back.outward)) >= least_alignment && is_nearer(face, back) &&
              is_nearer(other, back);
      return !found;
    });
    return found;
  };
  struct Found {
    Index first, second;
    mesh::Overlap overlap;
  };
  std::vector<std::vector<Found>> of_thread(thread_count());
  parallel_ranges(count_of(near[0].faces), [&](int thread, Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      seconds.search(box_of(0, i), [&](Index j) {
        const Face& first = near[0].faces[i];
        const Face& second = near[1].faces[j];
        if (first.inner != second.inner || !(is_mine(0, i) || is_mine(1, j)) ||
            -dot(first.outward, second.outward) < least_alignment)
          return true;
        if (first.inner && !std::ranges::is_permutation(first.polygon.rim(), second.polygon.rim()))
          return true;
        std::optional<mesh::Overlap> overlap = mesh::overlap_of(first.polygon, second.polygon, order);
        if (!overlap) return true;
        if (first.inner || overlap->gap <= rounding ||
            (overlap->gap <= std::max(reach_of(first), reach_of(second)) &&
             !(is_screened(0, i, second, overlap->gap) && is_screened(1, j, first, overlap->gap))))
          of_thread[thread].push_back({i, j, std::move(*overlap)});
        return true;
      });
    }
  });

  std::vector<Found> found;
  for (std::vector<Found>& some : of_thread) std::ranges::move(some, std::back_inserter(found));
  std::ranges::sort(found, {}, [&](const Found& one) {
    return std::pair(near[0].faces[one.first].number, near[1].faces[one.second].number);
  });
  for (auto& [i, j, overlap] : found) {
    pairs.push_back({{near[0].faces[i], near[1].faces[j]},
                     std::move(overlap),
                     std::max(reach_of(near[0].faces[i]), reach_of(near[1].faces[j]))});
    std::ranges::copy(near[0].nodes_of_cell(i, order), std::back_inserter(nodes.items));
    std::ranges::copy(near[1].nodes_of_cell(j, order), std::back_inserter(nodes.items));
    nodes.close();
  }
}

}  // namespace weft::fem
