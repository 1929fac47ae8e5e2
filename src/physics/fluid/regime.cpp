#include "physics/fluid/regime.hpp"

#include "base/parallel.hpp"
#include "base/warnings.hpp"
#include "mesh/tally.hpp"
#include "physics/vector/surfaces.hpp"

namespace weft::physics {
namespace {

/// Of a pipe.
constexpr double turbulent_reynolds = 2300;
/// A cylinder sheds vortices from 47 on, and a sphere's wake loses its symmetry at 210. Walls nearby delay
/// both.
constexpr std::array shedding_reynolds{50.0, 210.0};

/// The walls of one label, as a stream along a direction sees them.
enum WallSum : std::uint8_t { wall_area, wall_speed, facing, frontal, enclosed, wall_sums };

/// A closed wall that encloses a volume is a body. Its length along the stream is that volume over its
/// frontal area.
double widest_body(std::span<const double> sums, int dimension) {
  double widest = 0;
  for (std::size_t first = 0; first < sums.size(); first += wall_sums) {
    const std::span<const double> own = sums.subspan(first, wall_sums);
    if (own[enclosed] > 0 && own[frontal] > 1e-3 * own[wall_area] &&
        std::abs(own[facing]) < 0.1 * own[frontal])
      widest = std::max(widest, std::min(dimension == 2 ? own[frontal] : 1.13 * std::sqrt(own[frontal]),
                                         1.5 * own[enclosed] / own[frontal]));
  }
  return widest;
}

}  // namespace

Regime regime_of(const partition::DofMap& dofs, std::span<const Opening> openings, std::span<const double> u,
                 double viscosity) {
  const mesh::Mesh& mesh = dofs.mesh;
  const std::size_t size = mesh.dimension + 1;
  const auto velocity_of = [&](Index node) {
    return Point{u[node * size], u[node * size + 1], mesh.dimension == 3 ? u[node * size + 2] : 0};
  };
  std::array<double, 5> totals{};  // the velocity, the speed and 1
  for (Index node = 0; const double volume : mesh::node_volumes(mesh)) {
    const Point velocity = velocity_of(node++);
    for (int k = 0; k < 5; ++k) totals[k] += volume * (k < 3 ? velocity[k] : k == 3 ? length(velocity) : 1);
  }
  dofs.comm.reduce(totals, MPI_SUM);
  const Point mean{mesh.axisymmetric ? 0 : totals[0], totals[1], totals[2]};
  const Point stream = length(mean) > 0.5 * totals[3] ? 1 / length(mean) * mean : Point{};

  std::vector<double> sums(wall_sums * openings.size(), 0.0);
  std::array<double, 2> inlets{};  // their area and their inflow
  Array<Point> on_walls;
  const auto is_wanted = [&](Index label) {
    return openings[label] == Opening::wall || openings[label] == Opening::inlet;
  };
  for_each_surface_point(mesh, own_surface(mesh, is_wanted), [&](const fem::SideSample& sample) {
    const Point velocity = vector_at(mesh, sample, u, static_cast<int>(size));
    const double area = length(sample.area);
    if (openings[sample.side.label] == Opening::inlet) {
      inlets = {inlets[0] + area, inlets[1] + area * length(velocity)};
      return;
    }
    const Point place = on_walls.emplace_back(mesh::mean_over(mesh.points, sample.side.nodes(mesh)));
    const double across = dot(sample.area, stream);
    const std::array<double, wall_sums> terms{area, area * length(velocity), across, std::abs(across) / 2,
                                              -across * dot(place - mesh.bounds.low, stream)};
    for (int k = 0; k < wall_sums; ++k) sums[wall_sums * sample.side.label + k] += terms[k];
  });
  dofs.comm.reduce(sums, MPI_SUM);
  dofs.comm.reduce(inlets, MPI_SUM);

  Regime regime{std::max(totals[3] / totals[4], inlets[0] > 0 ? inlets[1] / inlets[0] : 0),
                mesh.bounds.extent(), viscosity};
  double walls = 0;
  for (std::size_t first = 0; first < sums.size(); first += wall_sums) {
    walls += sums[first + wall_area];
    if (sums[first + wall_area] > 0)
      regime.speed = std::max(regime.speed, sums[first + wall_speed] / sums[first + wall_area]);
  }
  regime.has_walls = walls > 0;
  const double of_walls = mesh::bounds_of(dofs.comm, on_walls).extent();
  if (walls > 0) regime.diameter = std::min(4 * totals[4] / walls, of_walls > 0 ? of_walls : regime.diameter);
  const bool has_wake = dofs.comm.any(std::ranges::any_of(std::views::iota(0, mesh.owned), [&](Index node) {
    return dot(velocity_of(node), stream) < -0.02 * regime.speed;
  }));
  if (has_wake) regime.body_width = widest_body(sums, mesh.axisymmetric ? 3 : mesh.dimension);
  return regime;
}

void warn_if_not_laminar(const Regime& regime, int dimension) {
  const double of_body = regime.speed * regime.body_width / regime.viscosity;
  if (of_body > shedding_reynolds.at(dimension - 2)) {
    warn("not_laminar",
         "the flow passes a body at a Reynolds number of {:.3g}, where it probably sheds vortices. This "
         "steady flow is then not the real one, and has too little drag.",
         of_body);
  } else if (regime.has_walls && regime.reynolds() > turbulent_reynolds) {
    warn("not_laminar",
         "at a Reynolds number of {:.3g} the flow is probably turbulent, and this laminar one then has too "
         "little friction and mixing. Check the units.",
         regime.reynolds());
  }
}

}  // namespace weft::physics
