#include "physics/lattice/problem.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/warnings.hpp"
#include "mesh/cell.hpp"
#include "physics/scalar/diagnosis.hpp"
#include "physics/scalar/level.hpp"
#include "physics/scalar/terms.hpp"

namespace weft::physics {
namespace {

void require(const casefile::Case& input, bool holds, std::string_view otherwise) {
  if (holds) return;
  throw InputError(
      "{}: solver.method = \"multigrid\" does not apply, because {}. Without mesh.refine it solves steady "
      "Poisson on a box of tetrahedra, with a constant diffusivity and a value on every wall. Set "
      "mesh.refine on a coarser mesh, or solver.method = \"amg\".",
      input.file.string(), otherwise);
}

mesh::Box checked_box(const casefile::Case& input) {
  require(input, input.mesh.box.has_value(), "the mesh is from a file");
  mesh::Box box = input.mesh.box.value_or(mesh::Box());
  require(input, box.shape == Shape::tetrahedron, fmt::format("the box has {}", info(box.shape).plural));
  require(input, std::ranges::min(box.cells) > 1, "the box is one cell thick");
  require(input, !input.equation.convection, "there is convection");
  require(input, !input.time, "the case is transient");
  require(input, !input.output.matrix, "output.matrix is set");
  require(input, !input.has_joints() && input.points.empty(),
          "there are contacts, periodic boundaries or point sources");
  require(input, input.fields.empty(), "there are fields from files");
  require(input, input.reports.empty() && input.lines.empty(), "there are reports or lines");
  require(input, !input.mesh.axisymmetric, "mesh.axisymmetric is set");
  for (const casefile::Patch& patch : input.boundaries)
    require(input, !patch.is_own(),
            fmt::format("the boundary \"{}\" has \"{}\"", patch.name, patch.where ? "where" : "faces"));
  box.origin = input.mesh.scale * box.origin;
  box.size = input.mesh.scale * box.size;
  return box;
}

LoadedMesh single_cube(mesh::Box box) {
  const Comm alone(MPI_COMM_SELF);
  const WithoutReport quiet;
  Timings timings(alone);
  box.cells = {1, 1, 1};
  return spread_mesh(alone, mesh::make_box(alone, box), timings);
}

Point diagonal_diffusivity(const casefile::Case& input, const casefile::Setting& diffusivity) {
  Point diagonal{};
  for (int d = 0; d < 3; ++d) {
    for (int e = 0; e < 3; ++e)
      require(input, d == e || diffusivity_entry(diffusivity, d, e).is(0),
              "the diffusivity is a full matrix");
    diagonal[d] =
        diffusivity_entry(diffusivity, d, d).substituted(expression::Variable::t, 0).constant().value_or(0);
    require(input, diagonal[d] > 0 && std::isfinite(diagonal[d]),
            "the diffusivity is not a positive constant");
  }
  return diagonal;
}

std::vector<LatticeProblem::Wall> walls_of(const casefile::Case& input, const mesh::Mesh& cube,
                                           const std::vector<LabelSettings>& labels,
                                           const std::array<Index, 3>& cells) {
  std::vector<LatticeProblem::Wall> walls;
  for (Index label = 0; label < count_of(labels); ++label) {
    if (cube.is_cell_label(label)) continue;
    const Index group = cube.labels[label].groups.front();
    const std::string title = cube.groups[group].title();
    const auto& [settings, boundaries] = labels[label];
    require(input, settings.contains("value"), fmt::format("the wall {} has no value", title));
    walls.push_back({title, group / 2, group % 2 == 1, boundaries.back(), settings.at("value"), {}});
  }
  std::ranges::stable_sort(walls, std::greater{}, &LatticeProblem::Wall::boundary);
  Brick left{{multigrid::Range{0, cells[0] + 1}, multigrid::Range{0, cells[1] + 1},
              multigrid::Range{0, cells[2] + 1}}};
  for (LatticeProblem::Wall& wall : walls) {
    wall.fixed = left;
    const Index at = wall.high ? --left[wall.axis].end : left[wall.axis].first++;
    wall.fixed[wall.axis] = {at, at + 1};
  }
  return walls;
}

/// Over all ranks: three arrays on every level, or else the cells that the writer wants.
double peak_mb(const casefile::Case& input, const mesh::Box& box, int ranks, double nodes_on_levels) {
  const double for_cells = input.output.fields ? 110 * mesh::cell_count(box) : 0;
  return 60.0 * ranks + std::max(3 * sizeof(double) * nodes_on_levels, for_cells) / (1 << 20);
}

}  // namespace

LatticeProblem::LatticeProblem(const casefile::Case& the_input, const assembly::Resources& the_resources)
    : input(the_input), resources(the_resources), box(checked_box(input)), cube(single_cube(box)) {
  const std::vector<LabelSettings> labels = assign_patches(input, cube.domain, resources.simd);
  const mesh::Mesh& mesh = cube.domain.mesh;
  make_terms(input, mesh, labels, 0);  // It refuses a diffusivity of the wrong size.
  const casefile::Settings& settings = input.equation.settings;
  diffusivity = diagonal_diffusivity(input, settings.at("diffusivity"));
  source = settings.at("source");
  require(input, settings.at("reaction").scalar().is(0), "there is a reaction");
  require(input, !source.scalar().uses(expression::Variable::u), "the source depends on u");

  if (source.scalar().may_jump()) {
    warn("unresolved_source",
         "{} may jump, and multigrid without mesh.refine samples it only at the vertices. A jump makes the "
         "solution first-order, and a source between the vertices is missed. Set solver.method = \"amg\".",
         source.place);
  }

  const Comm& comm = resources.comm;
  const auto require_nodes = [&](double nodes_on_levels) {
    memory_mb = peak_mb(input, box, comm.size(), nodes_on_levels);
    require_memory(comm, input.mesh.place, mesh::cell_count(box), memory_mb,
                   input.output.fields ? "output.fields = false, a coarser mesh" : "a coarser mesh");
  };
  require_nodes(mesh::cell_count(box) / 6);  // The levels of a box far too large could not even be described.
  for (int d = 0; d < 3; ++d) {
    cells[d] = checked_count(box.cells[d] + 16, "cells along an axis") - 16;
    spacing[d] = box.size[d] / cells[d];
  }
  const std::vector<multigrid::Level> levels = multigrid::make_levels(
      cells, grid_problem().stiffness, comm.all_gather(std::array{hardware().weight}), comm.rank(), true);
  double nodes = 0;
  for (const multigrid::Level& level : levels) nodes += static_cast<double>(level.array_size());
  require_nodes(comm.sum(nodes));
  if (comm.size() > 1 && levels[0].plane_size() * sizeof(double) > std::numeric_limits<int>::max()) {
    throw InputError(
        "{}: a plane of constant z takes more than 2 GB, the most that ranks can exchange. Put the box's "
        "longest side along z.",
        input.mesh.place);
  }
  walls = walls_of(input, mesh, labels, cells);
  base_level = level_of(input, cube.domain, labels, resources.simd);
}

GlobalIndex LatticeProblem::vertices() const {
  return (box.cells[0] + 1) * (box.cells[1] + 1) * (box.cells[2] + 1);
}

Point LatticeProblem::position(const std::array<Index, 3>& counts, const GridNode& node) const {
  Point point{};
  for (int d = 0; d < 3; ++d)
    point[d] = box.origin[d] + box.size[d] * (static_cast<double>(node[d]) / counts[d]);
  return point;
}

void LatticeProblem::sample(const casefile::Setting& setting, const multigrid::Level& level,
                            const Brick& nodes, double offset, double factor, Array<double>& values) const {
  const multigrid::Range columns = nodes[0];
  const Index rows = nodes[1].size() * nodes[2].size();
  const Index batch = 1 + 8192 / (columns.size() + 1);
  const auto start_of = [&](Index row) {
    return GridNode{columns.first, nodes[1].first + row % nodes[1].size(),
                    nodes[2].first + row / nodes[1].size()};
  };
  std::optional<double> constant = setting.scalar().constant();
  if (constant && !std::isfinite(*constant)) constant.reset();  // `checked_values` refuses it.
  std::vector<double> xs(columns.size());
  for (Index i = 0; i < columns.size(); ++i) xs[i] = position(level.cells, {columns.first + i, 0, 0})[0];
  parallel_for_each((rows + batch - 1) / batch, [&](Index which) {
    const multigrid::Range these{which * batch, std::min(rows, (which + 1) * batch)};
    Array<Point> points;
    for (Index row = these.first; row < these.end && !constant; ++row) {
      const Point start = position(level.cells, start_of(row));
      for (const double x : xs) points.push_back({x, start[1], start[2]});
    }
    const Array<double> found = constant ? Array<double>(xs.size(), *constant)
                                         : checked_values(setting, points, 3, 0, resources.simd);
    for (Index row = these.first; row < these.end; ++row) {
      const auto [i, j, k] = start_of(row);
      const double* from = found.data() + (constant ? 0 : (row - these.first) * xs.size());
      std::transform(from, from + xs.size(), &values[level.place(i, j, k)],
                     [&](double value) { return factor * (value - offset); });
    }
  });
}

multigrid::GridProblem LatticeProblem::grid_problem() const {
  multigrid::GridProblem problem{
      cells, {}, [this](const multigrid::Level& level, Array<double>& u, Array<double>& scaled_source) {
        const Brick inner{{level.inner(0), level.inner(1), level.inner(2)}};
        sample(source, level, inner.within_planes(level.held), 0, 1 / level.diagonal, scaled_source);
        for (const Wall& wall : walls) {
          Brick nodes = wall.fixed;
          for (int d = 0; d < 3; ++d) {
            for (Index* bound : {&nodes[d].first, &nodes[d].end})
              *bound += *bound > 1 ? level.cells[d] - cells[d] : 0;
          }
          sample(wall.value, level, nodes.within_planes(level.held), base_level, 1, u);
        }
      }};
  for (int d = 0; d < 3; ++d) problem.stiffness[d] = diffusivity[d] / (spacing[d] * spacing[d]);
  return problem;
}

// Beside a device the cores get nothing: each plane that they took would cost copies over the bus in every
// pass.
multigrid::GridHardware LatticeProblem::hardware() const {
  device::Device* device = resources.device();
  const bool idle = resources.comm.any(device != nullptr) && device == nullptr;
  return {resources.simd, device, resources.device_memory(), idle ? 0.0 : 1.0};
}

multigrid::Smoothing LatticeProblem::smoothing() const {
  const solve::MultigridSettings& settings = input.solver.multigrid;
  return {settings.red_black, settings.damping, settings.sweeps};
}

}  // namespace weft::physics
