#include "physics/fluid/crossings.hpp"

#include "base/warnings.hpp"
#include "physics/vector/surfaces.hpp"
#include "solve/algebra.hpp"

namespace weft::physics {

std::vector<Crossing> crossings_of(const partition::DofMap& dofs, std::span<const double> u,
                                   std::span<const double> levels) {
  const mesh::Mesh& mesh = dofs.mesh;
  const std::size_t size = mesh.dimension + 1;
  const std::vector<mesh::CellSide> sides = own_surface(mesh, [](Index /*label*/) { return true; });
  std::vector<Crossing> all(mesh.labels.size());
  std::vector<double> of_side(sides.size(), 0.0);
  for_each_surface_point(mesh, sides, [&](const fem::SideSample& sample) {
    const std::span<const Index> nodes = sample.side.cell_nodes(mesh);
    const double area = length(sample.area);
    Crossing& own = all[sample.side.label];
    of_side[&sample.side - sides.data()] -= dot(vector_at(mesh, sample, u, mesh.dimension + 1), sample.area);
    own.area += area;
    own.level_force = own.level_force + levels[nodes[0]] * sample.area;
    for (int r = 0; const Index node : nodes)
      own.pressure += area * sample.basis.value[r++] * (levels[node] + u[node * size + size - 1]);
  });
  for (std::size_t i = 0; i < sides.size(); ++i) {
    all[sides[i].label].inflow += of_side[i];
    all[sides[i].label].gross += std::abs(of_side[i]);
  }
  std::span<double> numbers(&all[0].inflow, all.size() * sizeof(Crossing) / sizeof(double));
  dofs.comm.reduce(numbers, MPI_SUM);
  return all;
}

// By its formulas, since another wall may have the nodes at its rim. A flat face of a turning wall is crossed
// as much inwards as outwards.
void refuse_crossed_walls(const partition::DofMap& dofs, const std::vector<LabelSettings>& labels,
                          std::span<const Opening> openings, double time, Simd simd) {
  const mesh::Mesh& mesh = dofs.mesh;
  for (Index label = 0; label < count_of(labels); ++label) {
    const auto setting = labels[label].settings.find("velocity");
    if (openings[label] != Opening::wall || setting == labels[label].settings.end()) continue;
    std::vector<expression::Expression> formulas = setting->second.values;
    formulas.resize(3);
    const std::vector<mesh::CellSide> sides = own_surface(mesh, [&](Index other) { return other == label; });
    std::vector<double> outflows(sides.size(), 0.0);
    double moving = 0;
    fem::sample_sides({mesh, filled(mesh.points.size(), 0.0), time, simd}, sides,
                      {3, std::vector(mesh.labels.size(), formulas)}, [&](const fem::SideSample& sample) {
                        const Point velocity{sample.values[0], sample.values[1], sample.values[2]};
                        outflows[&sample.side - sides.data()] += dot(velocity, sample.area);
                        moving += length(velocity) * length(sample.area);
                      });
    if (solve::sum_of_sizes(dofs.comm, outflows) > 0.05 * dofs.comm.sum(moving))
      throw InputError("{} crosses its wall, and a wall can only slide along itself. Make it an inlet.",
                       setting->second.place);
  }
}

// Where two flat faces meet at an angle, neither lets the other's flow pass.
void warn_of_faceted_symmetry(const partition::DofMap& dofs, std::span<const Opening> openings) {
  const mesh::Mesh& mesh = dofs.mesh;
  std::map<Index, Point> normals;
  bool has_kink = false;
  for (const mesh::CellSide& side :
       mesh::outer_faces(mesh, [&](Index label) { return openings[label] == Opening::symmetry; })) {
    if (mesh.order() == 2 && mesh.blocks[side.cell_shape].is_curved(side.cell)) continue;
    const Point normal = 1 / length(side.area) * side.area;
    for (const Index node : side.nodes(mesh)) {
      const double cosine = dot(normal, normals.try_emplace(node, normal).first->second);
      has_kink |= cosine > 0.75 && cosine < 1 - 1e-6;
    }
  }
  if (dofs.comm.any(has_kink))
    warn("coarse_geometry",
         "a boundary of type \"symmetry\" is curved but has flat faces, whose edges brake the flow as a wall "
         "would. Use a mesh of second order, with discretization.order = 2.");
}

}  // namespace weft::physics
