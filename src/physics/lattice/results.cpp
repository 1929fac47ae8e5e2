#include "physics/lattice/results.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include <numeric>
#include "expression/evaluator.hpp"
#include "physics/probes.hpp"
#include "physics/scalar/balance.hpp"
#include "physics/scalar/results.hpp"

namespace weft::physics {
namespace {

using Json = nlohmann::ordered_json;

constexpr int no_axis = -1;

/// A node's share of the simplices around it, in cubes or, leaving an axis out, in squares. The simplices of
/// a cube surround its diagonal, so the corners at the ends of that have more. The share of the squares
/// across an edge is also that edge's weight in the stiffness matrix.
double share_of(const GridNode& node, const std::array<Index, 3>& cells, int left_out) {
  std::array<double, 4> ways{1, 0, 0, 0};  // the cubes in which the node is high along so many axes
  for (int d = 0; d < 3; ++d) {
    if (d == left_out) continue;
    for (int high = 3; high >= 0; --high)
      ways[high] = (node[d] < cells[d] ? ways[high] : 0) + (node[d] > 0 && high > 0 ? ways[high - 1] : 0);
  }
  return left_out == no_axis ? (3 * ways[0] + ways[1] + ways[2] + 3 * ways[3]) / 12
                             : (2 * ways[0] + ways[1] + 2 * ways[2]) / 6;
}

template <class Visit>
void for_each_node(const Brick& brick, Visit&& visit) {
  for (Index k = brick[2].first; k < brick[2].end; ++k) {
    for (Index j = brick[1].first; j < brick[1].end; ++j) {
      for (Index i = brick[0].first; i < brick[0].end; ++i) visit(GridNode{i, j, k});
    }
  }
}

Brick whole_of(const multigrid::Level& level) {
  return {{multigrid::Range{0, level.cells[0] + 1}, multigrid::Range{0, level.cells[1] + 1},
           multigrid::Range{0, level.cells[2] + 1}}};
}

Json statistics_on(const LatticeField& u, Brick brick, int normal) {
  const multigrid::Level& level = u.level;
  brick = brick.within_planes(level.owned);
  std::vector<mesh::Tally> parts(thread_count());
  parallel_ranges(brick[2].size(), [&](int thread, Index begin, Index end) {
    mesh::Tally tally;
    for_each_node(
        brick.within_planes({brick[2].first + begin, brick[2].first + end}), [&](const GridNode& node) {
          const bool inner =
              level.inner(0).has(node[0]) && level.inner(1).has(node[1]) && level.inner(2).has(node[2]);
          const double share = inner ? 1 : share_of(node, level.cells, normal);
          tally.measure += share;
          tally.integral += share * u[node];
          tally.min = std::min(tally.min, u[node]);
          tally.max = std::max(tally.max, u[node]);
        });
    parts[thread] = tally;
  });
  mesh::Tally all;
  for (const mesh::Tally& part : parts) all.add(part);
  const Comm& comm = u.problem.resources.comm;
  return statistics({0, comm.sum(all.measure), comm.sum(all.integral), comm.min(all.min), comm.max(all.max)});
}

/// The source at some nodes, times their shares of a cube. The solver never needed it to be finite on the
/// walls, and where it is not, the nearest inner node's stands in.
double source_in(const LatticeProblem& problem, const Brick& nodes) {
  const auto& cells = problem.cells;
  const auto source_at = [&](std::span<const Point> points) {
    return expression::evaluate(problem.source.scalar(), points, 0, problem.resources.simd);
  };
  Array<Point> points;
  for_each_node(nodes, [&](const GridNode& node) { points.push_back(problem.position(cells, node)); });
  const Array<double> sources = source_at(points);
  double sum = 0;
  for_each_node(nodes, [&, source = sources.begin()](const GridNode& node) mutable {
    GridNode nearest{};
    for (int d = 0; d < 3; ++d) nearest[d] = std::clamp(node[d], 1, cells[d] - 1);
    const double value = *source++;
    sum +=
        (nearest == node ? 1 : share_of(node, cells, no_axis)) *
        (std::isfinite(value) ? value : source_at(std::array<Point, 1>{problem.position(cells, nearest)})[0]);
  });
  return sum;
}

/// Adds A u - f of a wall's nodes to the flows through the six walls. Along an edge, the flow across each
/// wall is its own.
void add_inflow(const LatticeField& u, const LatticeProblem::Wall& wall, std::array<double, 6>& flows) {
  const LatticeProblem& problem = u.problem;
  const auto& cells = problem.cells;
  const Brick nodes = wall.fixed.within_planes(u.level.owned);
  const double volume = problem.spacing[0] * problem.spacing[1] * problem.spacing[2];
  double& own = flows[2 * wall.axis + (wall.high ? 1 : 0)];
  own -= volume * source_in(problem, nodes);
  for_each_node(nodes, [&](const GridNode& node) {
    for (int d = 0; d < 3; ++d) {
      double& flow = node[d] == 0 ? flows[2 * d] : node[d] == cells[d] ? flows[2 * d + 1] : own;
      for (const int step : {-1, 1}) {
        GridNode other = node;
        other[d] += step;
        if (other[d] < 0 || other[d] > cells[d]) continue;
        flow += volume * share_of(node, cells, d) * u.level.couplings[d] * u.level.diagonal *
                (u[node] - u[other]);
      }
    }
  });
}

/// As the nodes sample it.
double source_total(const LatticeField& u) {
  const LatticeProblem& problem = u.problem;
  const Point& size = problem.box.size;
  if (const std::optional<double> uniform = problem.source.scalar().constant())
    return *uniform * size[0] * size[1] * size[2];
  const multigrid::Range planes = u.level.owned;
  std::vector<double> of_plane(planes.size());
  parallel_for_each(planes.size(), [&](Index k) {
    of_plane[k] =
        source_in(problem, whole_of(u.level).within_planes({planes.first + k, planes.first + k + 1}));
  });
  return problem.resources.comm.sum(std::accumulate(of_plane.begin(), of_plane.end(), 0.0)) *
         problem.spacing[0] * problem.spacing[1] * problem.spacing[2];
}

/// The cells of some layers of cubes, and u at their vertices.
std::pair<mesh::Mesh, Array<double>> layers_of(const LatticeField& u, multigrid::Range layers) {
  std::pair result{mesh::box_layers(u.problem.box, layers.first, layers.size()), Array<double>()};
  result.second.reserve(result.first.points.size());
  for_each_node(whole_of(u.level).within_planes({layers.first, layers.end + (layers.empty() ? 0 : 1)}),
                [&](const GridNode& node) { result.second.push_back(u[node]); });
  return result;
}

multigrid::Range own_layers(const multigrid::Level& level) { return level.owned.within({0, level.cells[2]}); }

Json lattice_errors(const LatticeField& u, const casefile::Setting& exact) {
  const assembly::Resources& resources = u.problem.resources;
  const multigrid::Range all = own_layers(u.level);
  const auto step = static_cast<Index>(1 + 200'000 / (u.level.plane_size() + 1));
  fem::ErrorSums sums;
  double largest = 0;
  for (Index first = all.first; first < all.end; first += step) {
    const auto [mesh, values] = layers_of(u, all.within({first, first + step}));
    const fem::Snapshot layers{mesh, values, 0, resources.simd};
    largest = std::max(largest, largest_error(layers, exact));
    const fem::ErrorSums part = fem::errors_of(layers, exact.scalar());
    sums.squares += part.squares;
    sums.gradient_squares += part.gradient_squares;
  }
  return error_summary(resources.comm, sums, largest);
}

mesh::Probes probes_in_cubes(const LatticeProblem& problem, std::vector<GridNode>& nodes) {
  mesh::Mesh mesh = problem.cube.domain.mesh;
  const mesh::Block<Index> pattern = std::exchange(mesh.blocks, {})[Shape::tetrahedron];
  for (std::vector<double> probe : problem.input.output.probes) {
    probe.resize(3);
    for (Index cell = 0; cell < pattern.size(); ++cell) {
      std::array<Index, 4> corners{};
      std::ranges::transform(pattern[cell], corners.begin(),
                             [&](Index corner) { return count_of(nodes) + corner; });
      mesh.blocks[Shape::tetrahedron].add(corners, pattern.numbers[cell], pattern.labels[cell]);
    }
    for (const GlobalIndex corner : mesh.vertex_ids) {
      GridNode& node = nodes.emplace_back();
      for (int d = 0; d < 3; ++d) {
        const double cube =
            std::clamp((probe[d] - problem.box.origin[d]) / problem.spacing[d], 0.0, problem.cells[d] - 1.0);
        node[d] = static_cast<Index>(cube) + static_cast<Index>(corner >> d & 1);
      }
    }
  }
  mesh.points.clear();
  for (const GridNode& node : nodes) mesh.points.push_back(problem.position(problem.cells, node));
  mesh.owned = count_of(nodes);
  return locate_probes(problem.input.output, Comm(MPI_COMM_SELF), mesh);
}

}  // namespace

LatticeProbes::LatticeProbes(const LatticeProblem& problem) : probes_(probes_in_cubes(problem, nodes_)) {}

std::vector<double> LatticeProbes::read(const LatticeField& u) const {
  std::vector<double> values(nodes_.size());
  std::ranges::transform(nodes_, values.begin(),
                         [&](const GridNode& node) { return u.level.owned.has(node[2]) ? u[node] : 0; });
  u.problem.resources.comm.reduce(values, MPI_SUM);
  return probes_.read(values);
}

Json lattice_summary(const LatticeField& u, const LatticeProbes& probes) {
  const casefile::Case& input = u.problem.input;
  std::map<std::string, Json> by_wall;
  std::array<double, 6> flows{};
  for (const LatticeProblem::Wall& wall : u.problem.walls) add_inflow(u, wall, flows);
  u.problem.resources.comm.reduce(flows, MPI_SUM);
  std::map<int, double> inflows;
  for (const LatticeProblem::Wall& wall : u.problem.walls) {
    Brick nodes = whole_of(u.level);
    nodes[wall.axis] = wall.fixed[wall.axis];
    by_wall[wall.title] = statistics_on(u, nodes, wall.axis);
    inflows[wall.boundary] += flows[2 * wall.axis + (wall.high ? 1 : 0)];
  }
  Json summary{{"solution", statistics_on(u, whole_of(u.level), no_axis)},
               {"by_region", Json::object()},
               {"by_boundary", by_wall},
               {"probes", probes.read(u)}};
  if (input.output.exact) summary["error"] = lattice_errors(u, *input.output.exact);
  for (int i = 0; i < count_of(input.boundaries); ++i) {
    if (!input.boundaries[i].settings.empty()) summary["inflow"][input.boundaries[i].name] = inflows[i];
  }
  Balance balance{.sources = source_total(u)};
  for (const auto& [boundary, inflow] : inflows) {
    balance.diffusive += inflow;
    balance.gross += std::abs(inflow) / 2;
  }
  // A wall's flows may cancel within it.
  const Json& range = summary["solution"];
  balance.gross += 1e-2 * std::ranges::min(u.problem.diffusivity) * std::ranges::min(u.problem.box.size) *
                   (range["max"].get<double>() - range["min"].get<double>());
  summary["balance"] = balance.summary();
  return summary;
}

void add_lattice_fields(LatticeField u, Results& results) {
  const assembly::Resources& resources = u.problem.resources;
  auto [mesh, values] = layers_of(u, own_layers(u.level));
  release(u.values);
  std::vector<LabelSettings> labels(mesh.labels.size(), {u.problem.input.equation.settings, {}});
  results.fields = fields_of({mesh, values, 0, resources.simd}, labels);
  results.mesh = std::move(mesh);
}

}  // namespace weft::physics
