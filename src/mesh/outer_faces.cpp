#include "mesh/outer_faces.hpp"

#include <algorithm>
#include <map>

#include "base/point.hpp"

namespace weft::mesh {
namespace {

using FaceKey = std::array<Index, 4>;

FaceKey face_key(std::span<const Index> corners) {
  FaceKey key{-1, -1, -1, -1};
  std::ranges::copy(corners, key.begin());
  std::ranges::sort(key);
  return key;
}

Point outward_area(const Mesh& mesh, std::span<const Index> cell, std::span<const Index> corners) {
  const auto at = [&](std::size_t r) { return mesh.points[corners[r % corners.size()]]; };
  const Point area =
      corners.size() == 2 ? cross(at(1) - at(0), {0, 0, 1}) : 0.5 * cross(at(2) - at(0), at(3) - at(1));
  return (dot(area, mean_over(mesh.points, corners) - mean_over(mesh.points, cell)) < 0 ? -1 : 1) * area;
}

}  // namespace

Point mean_over(std::span<const Point> field, std::span<const Index> vertices) {
  Point sum{};
  for (const Index vertex : vertices)
    sum = sum + 1.0 / count_of(vertices) * (field.empty() ? Point{} : field[vertex]);
  return sum;
}

std::vector<OuterFace> outer_faces(const Mesh& mesh, const std::function<bool(Index label)>& wanted) {
  std::vector<OuterFace> faces;
  std::map<FaceKey, std::size_t> places;
  Array<std::uint8_t> on_a_face(mesh.points.size(), 0);
  for (const Block<Index>& block : mesh.facets()) {
    for (Index facet = 0; facet < block.size(); ++facet) {
      const Index label = block.labels[facet];
      if (!mesh.labels[label].outer || !wanted(label)) continue;
      places[face_key(block[facet].first(block.corners()))] = faces.size();
      faces.push_back({block.shape, facet, label, -1, {}});
      for (const Index vertex : block[facet]) on_a_face[vertex] = 1;
    }
  }
  const auto count_on_faces = [&](std::span<const Index> vertices) {
    return std::ranges::count_if(vertices, [&](Index vertex) { return on_a_face[vertex] != 0; });
  };
  for (const Block<Index>& block : mesh.cells()) {
    for (Index index = 0; index < block.size() && !faces.empty(); ++index) {
      const std::span<const Index> cell = block[index].first(block.corners());
      if (count_on_faces(cell) < mesh.dimension) continue;
      for (const Side& side : std::span(info(block.shape).sides).first(info(block.shape).side_count)) {
        FaceKey all{};
        const std::span corners(all.data(), corners_of(side.shape));
        for (std::size_t r = 0; r < corners.size(); ++r) corners[r] = cell[side.corners[r]];
        const auto found =
            count_on_faces(corners) == std::ssize(corners) ? places.find(face_key(corners)) : places.end();
        if (found == places.end()) continue;
        faces[found->second].cell_label = block.labels[index];
        faces[found->second].area = outward_area(mesh, cell, corners);
      }
    }
  }
  return faces;
}

}  // namespace weft::mesh
