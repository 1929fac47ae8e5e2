#include "physics/fluid/opening_checks.hpp"

#include "base/warnings.hpp"
#include "physics/fluid/developed_profile.hpp"
#include "physics/vector/surfaces.hpp"

namespace weft::physics {

std::vector<mesh::CellSide> OpeningChecks::faces_of(Index label) const {
  return own_surface(dofs.mesh, [&](Index other) { return other == label; });
}

// The walls of a nozzle lean towards each other, and cancel. So do a wall and its mirror image.
void OpeningChecks::warn_if_oblique(Index label) const {
  constexpr double most_lean = 0.05;
  const mesh::Mesh& mesh = dofs.mesh;
  const auto unit = [](const Point& area) { return 1 / length(area) * area; };
  std::map<Index, Point> normals;
  for (const mesh::CellSide& face : mesh::outer_faces(mesh, [&](Index other) { return other == label; })) {
    for (const Index node : face.nodes(mesh)) normals[node] = unit(face.area);
  }
  std::array<double, 4> walls{};  // their lean along each axis, and their count
  std::array<double, 9> mirrors{};
  for (const mesh::CellSide& face : mesh::outer_faces(mesh, [&](Index other) { return other != label; })) {
    const Point own = unit(face.area);
    const bool is_mirror =
        openings[face.label] == Opening::symmetry || mesh.labels[face.label].role == mesh::Role::axis;
    for (const Index node : face.nodes(mesh)) {
      const auto normal = normals.find(node);
      if (node >= mesh.owned || normal == normals.end()) continue;
      for (int k = 0; k < 9 && is_mirror; ++k) mirrors[k] += own[k / 3] * own[k % 3];
      if (openings[face.label] != Opening::wall) continue;
      const double sine = dot(own, normal->second);
      for (int d = 0; d < 3; ++d) walls[d] += sine * (own[d] - sine * normal->second[d]);
      ++walls[3];
    }
  }
  dofs.comm.reduce(walls, MPI_SUM);
  dofs.comm.reduce(mirrors, MPI_SUM);
  Point lean{walls[0], walls[1], walls[2]};
  std::vector<Point> across;  // an orthonormal basis of the mirrors' normals
  for (std::size_t k = 0; k < 9; k += 3) {
    Point axis{mirrors[k], mirrors[k + 1], mirrors[k + 2]};
    for (const Point& earlier : across) axis = axis - dot(axis, earlier) * earlier;
    if (length(axis) > 0.1) across.push_back(unit(axis));
  }
  for (const Point& axis : across) lean = lean - dot(lean, axis) * axis;
  if (length(lean) > most_lean * walls[3])
    warn("inlet_profile",
         "{} is not at right angles to its walls, and its flow enters along its own normal, which costs "
         "pressure. Cut the duct square, or give a velocity.",
         place_of(label));
}

void OpeningChecks::warn_of_uneven_viscosity(Index label) const {
  constexpr double most_deviation = 0.1;
  const fem::Formulas viscosities = viscosities_of(labels);
  if (!any_changes(viscosities)) return;
  std::array<double, 3> moments{};
  fem::sample_sides({dofs.mesh, filled(dofs.mesh.points.size(), 0.0), time, simd}, faces_of(label),
                    viscosities, [&](const fem::SideSample& sample) {
                      for (int power = 0; power < 3; ++power)
                        moments[power] += length(sample.area) * std::pow(sample.values[0], power);
                    });
  dofs.comm.reduce(moments, MPI_SUM);
  const double deviation = std::sqrt(moments[0] * moments[2] / (moments[1] * moments[1]) - 1);
  if (deviation > most_deviation)
    warn("inlet_profile",
         "{} has the developed profile of a uniform viscosity, but that varies by {:.0f}% across it. Give "
         "its velocity, or move it upstream.",
         place_of(label), 100 * deviation);
}

void OpeningChecks::warn_of_unborne_force(Index label, double scale) const {
  constexpr double largest_head = 0.3;
  const casefile::Settings& own = labels[label].settings;
  if (!input.has_material("body_force") ||
      (own.contains("pressure") && own.at("pressure").scalar().varies_in_space()))
    return;
  fem::Formulas forces{3, {}};
  for (const LabelSettings& material : labels)
    forces.of_label
        .emplace_back(material.settings.contains("body_force") ? material.settings.at("body_force").values
                                                               : std::vector<expression::Expression>())
        .resize(3);
  const std::vector<mesh::CellSide> faces = faces_of(label);
  std::array<double, 3>
      sums{};  // of the force along the faces, of their area, and of that without an axis's weight
  fem::sample_sides({dofs.mesh, filled(dofs.mesh.points.size(), 0.0), time, simd}, faces, forces,
                    [&](const fem::SideSample& sample) {
                      const Point force{sample.values[0], sample.values[1], sample.values[2]};
                      const double along = length(cross(force, sample.area));
                      sums[0] += along > 1e-6 * length(force) * length(sample.area) ? along : 0;
                      sums[1] += length(sample.area);
                    });
  for (const mesh::CellSide& face : faces) sums[2] += length(face.area);
  dofs.comm.reduce(sums, MPI_SUM);
  const double head = sums[0] / sums[1] * (dofs.mesh.dimension == 2 ? sums[2] : std::sqrt(sums[2]));
  if (head > largest_head * scale)
    warn("hydrostatic_pressure",
         "{} has one pressure all over, but the body_force makes a difference of about {:.3g} across it, "
         "which drives a false flow. Give the pressure its hydrostatic part.",
         place_of(label), head);
}

}  // namespace weft::physics
