#include "physics/lattice/problem.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "base/log.hpp"
#include "mesh/element.hpp"
#include "physics/scalar/diagnosis.hpp"
#include "physics/scalar/terms.hpp"

namespace weft {
namespace {

void require(const Case& given, bool holds, std::string_view otherwise) {
  if (holds) return;
  throw InputError(
      "{}: solver.method = \"multigrid\" does not apply, because {}. Without mesh.refine it solves steady "
      "Poisson on a box of tetrahedra, with a constant diffusivity and a value on every wall. Set "
      "mesh.refine on a coarser mesh, or solver.method = \"amg\".",
      given.file.string(), otherwise);
}

Box checked_box(const Case& given) {
  require(given, given.mesh.box.has_value(), "the mesh is from a file");
  Box box = given.mesh.box.value_or(Box());
  require(given, box.shape == Shape::tetrahedron, fmt::format("the box has {}", info(box.shape).plural));
  require(given, std::ranges::min(box.cells) > 1, "the box is one cell thick");
  require(given, !given.equation.convection, "there is convection");
  require(given, !given.time, "the case is transient");
  require(given, !given.output.matrix, "output.matrix is set");
  for (const Patch& patch : given.boundaries)
    require(given, !patch.where, fmt::format("the boundary \"{}\" has \"where\"", patch.name));
  box.origin = given.mesh.scale * box.origin;
  box.size = given.mesh.scale * box.size;
  return box;
}

LoadedMesh single_cube(Box box) {
  const Comm alone(MPI_COMM_SELF);
  const WithoutReport quiet;
  Timings timings(alone);
  box.cells = {1, 1, 1};
  return spread_mesh(alone, make_box(alone, box), timings);
}

Point diagonal_diffusivity(const Case& given, const Setting& diffusivity) {
  Point diagonal{};
  for (int d = 0; d < 3; ++d) {
    for (int e = 0; e < 3; ++e)
      require(given, d == e || diffusivity_entry(diffusivity, d, e).is(0),
              "the diffusivity is a full matrix");
    diagonal[d] = diffusivity_entry(diffusivity, d, d).substituted(Variable::t, 0).constant().value_or(0);
    require(given, diagonal[d] > 0 && std::isfinite(diagonal[d]),
            "the diffusivity is not a positive constant");
  }
  return diagonal;
}

std::vector<LatticeProblem::Wall> walls_of(const Case& given, const Mesh& cube,
                                           const std::vector<LabelSettings>& labels,
                                           const std::array<Index, 3>& cells) {
  std::vector<LatticeProblem::Wall> walls;
  for (Index label = 0; label < count_of(labels); ++label) {
    if (cube.is_cell_label(label)) continue;
    const Index group = cube.labels[label].groups.front();
    const std::string title = cube.groups[group].title();
    const auto& [settings, boundaries] = labels[label];
    require(given, settings.contains("value"), fmt::format("the wall {} has no value", title));
    walls.push_back({title, group / 2, group % 2 == 1, boundaries.back(), settings.at("value"), {}});
  }
  std::ranges::stable_sort(walls, std::greater{}, &LatticeProblem::Wall::boundary);
  Brick left{{Range{0, cells[0] + 1}, Range{0, cells[1] + 1}, Range{0, cells[2] + 1}}};
  for (LatticeProblem::Wall& wall : walls) {
    wall.fixed = left;
    const Index at = wall.high ? --left[wall.axis].end : left[wall.axis].first++;
    wall.fixed[wall.axis] = {at, at + 1};
  }
  return walls;
}

/// Over all ranks: three arrays on every level, or else the cells that the writer wants.
double peak_mb(const Case& given, const Box& box, int ranks, double nodes_on_levels) {
  const double for_cells = given.output.fields ? 110 * cell_count(box) : 0;
  return 60.0 * ranks + std::max(3 * sizeof(double) * nodes_on_levels, for_cells) / (1 << 20);
}

}  // namespace

LatticeProblem::LatticeProblem(const Case& the_case, const Resources& the_resources)
    : given(the_case), resources(the_resources), box(checked_box(given)), cube(single_cube(box)) {
  const std::vector<LabelSettings> labels = assign_patches(given, cube.domain, resources.simd);
  const Mesh& mesh = cube.domain.mesh;
  make_terms(given.equation, mesh, labels, false);  // It refuses a diffusivity of the wrong size.
  const Settings& settings = given.equation.settings;
  diffusivity = diagonal_diffusivity(given, settings.at("diffusivity"));
  source = settings.at("source");
  require(given, settings.at("reaction").scalar().is(0), "there is a reaction");
  require(given, !source.scalar().uses(Variable::u), "the source depends on u");

  if (source.scalar().may_jump()) {
    notice(
        "{} may jump, and multigrid without mesh.refine samples it only at the vertices. A jump makes the "
        "solution first-order, and a source between the vertices is missed.",
        source.place);
  }

  const Comm& comm = resources.comm;
  const auto require_nodes = [&](double nodes_on_levels) {
    memory_mb = peak_mb(given, box, comm.size(), nodes_on_levels);
    require_memory(comm, given.mesh.place, cell_count(box), memory_mb,
                   given.output.fields ? "output.fields = false, a coarser mesh" : "a coarser mesh");
  };
  require_nodes(cell_count(box) / 6);  // The levels of a box far too large could not even be described.
  for (int d = 0; d < 3; ++d) {
    cells[d] = checked_count(box.cells[d] + 16, "cells along an axis") - 16;
    spacing[d] = box.size[d] / cells[d];
  }
  const std::vector<Level> levels = make_levels(
      cells, grid_problem().stiffness, comm.all_gather(std::array{hardware().weight}), comm.rank(), true);
  double nodes = 0;
  for (const Level& level : levels) nodes += static_cast<double>(level.array_size());
  require_nodes(comm.sum(nodes));
  if (comm.size() > 1 && levels[0].plane_size() * sizeof(double) > std::numeric_limits<int>::max()) {
    throw InputError(
        "{}: a plane of constant z takes more than 2 GB, the most that ranks can exchange. Put the box's "
        "longest side along z.",
        given.mesh.place);
  }
  walls = walls_of(given, mesh, labels, cells);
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

void LatticeProblem::sample(const Setting& setting, const Level& level, const Brick& nodes, double factor,
                            Array<double>& values) const {
  const Range columns = nodes[0];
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
    const Range these{which * batch, std::min(rows, (which + 1) * batch)};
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
                     [&](double value) { return factor * value; });
    }
  });
}

GridProblem LatticeProblem::grid_problem() const {
  GridProblem problem{cells, {}, [this](const Level& level, Array<double>& u, Array<double>& scaled_source) {
                        const Brick inner{{level.inner(0), level.inner(1), level.inner(2)}};
                        sample(source, level, inner.within_planes(level.held), 1 / level.diagonal,
                               scaled_source);
                        for (const Wall& wall : walls) {
                          Brick nodes = wall.fixed;
                          for (int d = 0; d < 3; ++d) {
                            for (Index* bound : {&nodes[d].first, &nodes[d].end})
                              *bound += *bound > 1 ? level.cells[d] - cells[d] : 0;
                          }
                          sample(wall.value, level, nodes.within_planes(level.held), 1, u);
                        }
                      }};
  for (int d = 0; d < 3; ++d) problem.stiffness[d] = diffusivity[d] / (spacing[d] * spacing[d]);
  return problem;
}

// Beside a device the cores get nothing: each plane that they took would cost copies over the bus in every
// pass.
GridHardware LatticeProblem::hardware() const {
  Device* device = resources.device();
  const bool idle = resources.comm.any(device != nullptr) && device == nullptr;
  return {resources.simd, device, resources.device_memory(), idle ? 0.0 : 1.0};
}

Smoothing LatticeProblem::smoothing() const {
  const MultigridSettings& settings = given.solver.multigrid;
  return {settings.red_black, settings.damping, settings.sweeps};
}

}  // namespace weft
