#include "physics/probes.hpp"

#include <fmt/format.h>
#include <algorithm>
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace weft::physics {

Point point_of(const std::vector<double>& coordinates, const mesh::Mesh& mesh, std::string_view place,
               std::string_view what) {
  if (count_of(coordinates) != mesh.dimension && !(coordinates.size() == 3 && coordinates[2] == 0))
    throw InputError("{}: {} [{}] needs {} coordinates.", place, what, fmt::join(coordinates, ", "),
                     mesh.dimension);
  Point point{};
  std::ranges::copy(coordinates, point.begin());
  return point;
}

mesh::Probes locate_probes(const casefile::OutputSettings& output, const Comm& comm, const mesh::Mesh& mesh) {
  std::vector<Point> points(output.probes.size());
  for (std::size_t i = 0; i < points.size(); ++i)
    points[i] = point_of(output.probes[i], mesh, output.probes_place, "the probe");
  mesh::Probes probes(comm, mesh, points);
  if (const std::optional<Index> lost = probes.lost()) {
    throw InputError("{}: the probe at {} is in no cell of {}, which reaches from {} to {}, less any holes.",
                     output.probes_place, position_text(points[*lost], mesh.dimension), mesh.name,
                     position_text(mesh.bounds.low, mesh.dimension),
                     position_text(mesh.bounds.high, mesh.dimension));
  }
  if (const std::optional<Index> moved = probes.moved()) {
    notice("{}: the probe at {} is just outside the mesh, and reads the value at the wall.",
           output.probes_place, position_text(points[*moved], mesh.dimension));
  }
  return probes;
}

}  // namespace weft::physics
