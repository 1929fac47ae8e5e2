#include "physics/lines.hpp"

#include <fmt/ranges.h>
#include <cmath>
#include <ranges>

#include "base/log.hpp"
#include "base/point.hpp"
#include "base/text.hpp"
#include "physics/probes.hpp"

namespace weft::physics {
namespace {

std::vector<Point> points_along(const casefile::Line& line, const mesh::Mesh& mesh) {
  const Point from = point_of(line.from, mesh, line.place, "the point");
  const Point to = point_of(line.to, mesh, line.place, "the point");
  std::vector<Point> points(line.points);
  for (Index i = 0; i < line.points; ++i) {
    for (int d = 0; d < 3; ++d) points[i][d] = std::lerp(from[d], to[d], i / (line.points - 1.0));
  }
  return points;
}

}  // namespace

Columns::value_type column_of(std::string title, std::span<const double> table, int width, int which) {
  std::vector<double> values(table.size() / width);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = table[i * width + which];
  return {std::move(title), std::move(values)};
}

SampledLine::SampledLine(const casefile::Line& line, const partition::DofMap& dofs)
    : points(points_along(line, dofs.mesh)), probes(dofs.comm, dofs.mesh, points), line_(&line) {
  const mesh::Mesh& mesh = dofs.mesh;
  const auto lost =
      std::ranges::count_if(std::views::iota(0, line.points), [&](Index i) { return probes.is_lost(i); });
  if (lost == line.points) {
    throw InputError("{} has no point in {}, which reaches from {} to {}.", line.place, mesh.name,
                     position_text(mesh.bounds.low, mesh.dimension),
                     position_text(mesh.bounds.high, mesh.dimension));
  }
  if (lost > 0)
    notice("{} has {} outside the mesh, with nan for their values.", line.place, counted(lost, "point"));
}

std::string SampledLine::table(const Columns& columns) const {
  std::string text = "distance,x,y,z";
  for (const auto& [title, values] : columns) text += fmt::format(",{}", csv_text(title));
  for (Index i = 0; i < count_of(points); ++i) {
    text += fmt::format("\n{},{}", length(points[i] - points[0]), fmt::join(points[i], ","));
    for (const auto& [title, values] : columns)
      text += fmt::format(",{}", probes.is_lost(i) ? NAN : values[i]);
  }
  return text + "\n";
}

}  // namespace weft::physics
