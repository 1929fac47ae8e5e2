#include "partition/flatten.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/point.hpp"
#include "base/text.hpp"
#include "mesh/mesh.hpp"

namespace weft::partition {
namespace {

/// Of all ranks' points, the one with the highest score. No layout changes it.
template <class Score>
Point best_point(const Comm& comm, std::span<const Point> points, Score&& score) {
  const auto key = [&](const Point& point) { return std::pair(score(point), point); };
  std::vector<Point> best;
  if (!points.empty()) best.push_back(std::ranges::max(points, {}, key));
  return std::ranges::max(comm.all_gather(best), {}, key);
}

Point normalised(const Point& vector) { return 1 / length(vector) * vector; }

/// The first axis is nearest to x, or to y if the plane faces x, and the second rises.
std::array<Point, 2> axes_in_plane(const Comm& comm, const mesh::MeshSlice& slice,
                                   const mesh::Bounds& bounds) {
  const Point origin = best_point(comm, slice.points, [](const Point& point) { return point[0]; });
  const Point edge =
      best_point(comm, slice.points, [&](const Point& point) { return length(point - origin); }) - origin;
  const auto area = [&](const Point& point) { return cross(edge, point - origin); };
  Point normal = normalised(
      area(best_point(comm, slice.points, [&](const Point& point) { return length(area(point)); })));
  const auto height = [&](const Point& point) { return std::abs(dot(normal, point - origin)); };
  if (!std::isfinite(length(normal)) ||
      height(best_point(comm, slice.points, height)) > 1e-6 * bounds.extent()) {
    throw InputError(
        "{}: the mesh has only 2D cells, but they lie in no plane, and z runs from {:g} to {:g}. For a "
        "solid, mesh the volume too and put it in a physical group.",
        slice.name, bounds.low[2], bounds.high[2]);
  }
  for (double& component : normal) component = std::abs(component) < 1e-6 ? 0 : component;
  normal = normalised(normal);
  const Point guide = std::abs(normal[0]) > 0.99 ? Point{0, 1, 0} : Point{1, 0, 0};
  const Point first = normalised(guide - dot(guide, normal) * normal);
  const Point second = cross(normal, first);
  return {first, ((second[2] != 0 ? second[2] : second[1]) > 0 ? 1 : -1) * second + Point{}};
}

}  // namespace

void flatten(const Comm& comm, mesh::MeshSlice& slice) {
  const mesh::Bounds bounds = mesh::bounds_of(comm, slice.points);
  const bool is_level = bounds.high[2] - bounds.low[2] <= 1e-9 * bounds.extent();
  const std::array axes = is_level ? std::array<Point, 2>() : axes_in_plane(comm, slice, bounds);
  if (!is_level)
    notice("{} is not in the xy plane. In the case and the results, x is along its {} and y along its {}.",
           slice.name, position_text(axes[0], 3), position_text(axes[1], 3));
  const auto project = [&](Point& point) {
    point = is_level ? Point{point[0], point[1], 0} : Point{dot(axes[0], point), dot(axes[1], point), 0};
  };
  std::ranges::for_each(slice.points, project);
  for (mesh::Curvature::Entry& node : slice.curvature.entries) project(node.value);
}

}  // namespace weft::partition
