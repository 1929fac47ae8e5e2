#include "physics/meshing.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include <limits>
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/memory.hpp"
#include "base/point.hpp"
#include "base/text.hpp"
#include "base/warnings.hpp"
#include "cad/mesher.hpp"
#include "fem/quadratic.hpp"
#include "io/read_mesh.hpp"
#include "mesh/curvature.hpp"
#include "mesh/refine.hpp"
#include "partition/ranks.hpp"

namespace weft::physics {
namespace {

using CellCounts = std::array<double, all_shapes.size()>;

double check_memory(const Comm& comm, const casefile::MeshSource& source, const Distribution& distribution,
                    const CellCounts& unrefined) {
  constexpr double idle_mb = 60;
  double needed = idle_mb * comm.size();
  double cells = 0;
  for (const Shape shape : all_shapes) {
    const double count =
        unrefined[static_cast<int>(shape)] * std::pow(2, dimension_of(shape) * source.refine);
    cells += count;
    needed += count * cell_bytes_of(distribution, shape) / (1 << 20);
  }
  require_memory(comm, source.place, cells, needed, distribution.remedy, distribution.cell_bytes ? 1 : 1.25);
  return needed;
}

CellCounts count_cells(const Comm& comm, const mesh::MeshSlice& slice) {
  CellCounts cells{};
  for (const mesh::Block<GlobalIndex>& block : slice.blocks.of_dimension(slice.dimension))
    cells[static_cast<int>(block.shape)] = block.size();
  comm.reduce(cells, MPI_SUM);
  return cells;
}

std::pair<mesh::MeshSlice, double> read_slice(const Comm& comm, const casefile::MeshSource& source,
                                              const Distribution& distribution,
                                              std::optional<mesh::MeshSlice> given) {
  CellCounts cells{};
  mesh::MeshSlice slice;
  if (source.box) {
    cells[static_cast<int>(source.box->shape)] = mesh::cell_count(*source.box);
  } else {
    slice = given ? std::move(*given) : read_mesh_file(comm, source, distribution.curves);
    cells = count_cells(comm, slice);
  }
  if (slice.axisymmetric && !source.axisymmetric)
    warn("axisymmetric_mesh",
         "{} has axisymmetric elements, but is taken as plane. Set axisymmetric = true under [mesh].",
         slice.name);
  const double memory = check_memory(comm, source, distribution, cells);
  if (source.box) slice = mesh::make_box(comm, *source.box);
  read_curves(comm, source, distribution.curves, slice);
  parallel_for(slice.points.size(), [&](std::size_t i) { slice.points[i] = source.scale * slice.points[i]; });
  for (mesh::Curvature::Entry& node : slice.curvature.entries) node.value = source.scale * node.value;
  if (source.refine > 0) partition::drop_unused_vertices(comm, slice);
  for (int level = 0; level < source.refine; ++level) mesh::refine(comm, slice);
  if (distribution.curves != Curves::followed) slice.curvature = {};
  return {std::move(slice), memory};
}

/// Whether the boxes round any two bodies meet. Of very many bodies it is assumed.
bool may_touch(const partition::Domain& domain, const partition::Bodies& bodies) {
  if (bodies.count > 1000) return true;
  // For each body, its lowest coordinates and the negatives of its highest.
  std::vector<double> limits(std::size_t{6} * bodies.count, std::numeric_limits<double>::infinity());
  for (Index vertex = 0; vertex < domain.mesh.owned; ++vertex) {
    for (int k = 0; k < 6; ++k) {
      double& limit = limits[6 * bodies.of_vertex[vertex] + k];
      limit = std::min(limit, (k < 3 ? 1 : -1) * domain.mesh.points[vertex][k % 3]);
    }
  }
  domain.comm.reduce(limits, MPI_MIN);
  for (Index a = 0; a < bodies.count; ++a) {
    for (Index b = 0; b < a; ++b) {
      double gap = 0;
      for (int k = 0; k < 6; ++k) gap = std::max(gap, limits[6 * a + k] + limits[6 * b + (k + 3) % 6]);
      if (gap <= 1e-4 * domain.mesh.bounds.extent()) return true;
    }
  }
  return false;
}

/// The faces on either side of a cut still count as inner ones.
void part_cells(partition::Domain& domain, const Distribution& distribution, double weight) {
  std::optional<mesh::MeshSlice> parted = partition::cut_open(domain, distribution.cuts(domain));
  if (!parted) return;
  const Comm comm = domain.comm;
  const Index old_groups = count_of(domain.mesh.groups);
  domain = {partition::DofMap(comm), {}};
  domain = partition::distribute(comm, std::move(*parted), distribution.rcm, weight);
  for (mesh::Label& label : domain.mesh.labels)
    label.outer &= label.groups.empty() || label.groups.back() < old_groups;
}

}  // namespace

mesh::MeshSlice read_mesh_file(const Comm& comm, const casefile::MeshSource& source, Curves curves) {
  if (!io::is_cad_file(source.file)) return io::read_mesh(comm, source.file, source.facets);
  const bool is_curved = source.curved && (curves == Curves::followed || source.refine > 0);
  return cad::mesh_geometry(comm, {source.file, source.size, is_curved ? 2 : 1, !source.scale_is_default});
}

void read_curves(const Comm& comm, const casefile::MeshSource& source, Curves curves,
                 mesh::MeshSlice& slice) {
  const bool second_order = comm.any(!slice.second_order.empty());
  const bool used = curves == Curves::followed || source.refine > 0;
  if (comm.any(slice.above_second_order) && (source.curved || source.straight_checkpoint)) {
    notice(
        "{}: elements above the second order are read by their corners, so their sides are straight. For "
        "curved cells, mesh at order 2.",
        slice.name);
  }
  if (second_order && used && source.straight_checkpoint) {
    notice("{}: the cells stay straight, as they were in the run that wrote the checkpoint.", slice.name);
  } else if (second_order && source.curved && curves == Curves::at_higher_order &&
             !io::is_cad_file(source.file)) {
    notice(
        "{}: the mesh is of second order, but linear elements use only the corners of {}, so their sides are "
        "straight. Set discretization.order = 2 to follow the curves.",
        slice.name, used ? "its refined cells" : "its cells");
  } else if (second_order && source.curved && !used) {
    notice(
        "{}: the mesh is of second order, but this equation uses only the corners of its cells, so their "
        "sides are straight. mesh.refine puts new vertices on the curves.",
        slice.name);
  }
  if (source.curved && used) mesh::find_curvature(comm, slice);
  slice.second_order = {};
}

void require_memory(const Comm& comm, std::string_view place, double cells, double needed_mb,
                    std::string_view remedy, double slack) {
  const double present = usable_memory_mb(comm);
  if (needed_mb <= slack * present) return;
  throw InputError(
      "{}: {:.10g} cells need about {:.1f} GB of memory, and this job's nodes have {:.1f} GB. Use {} or more "
      "nodes.",
      place, cells, needed_mb / 1024, present / 1024, remedy);
}

LoadedMesh load_mesh(const Comm& comm, const casefile::MeshSource& source, Timings& timings,
                     const Distribution& distribution, std::optional<mesh::MeshSlice> given) {
  auto [slice, memory] =
      timings.measure(Phase::read, [&] { return read_slice(comm, source, distribution, std::move(given)); });
  LoadedMesh loaded = spread_mesh(comm, std::move(slice), timings, distribution);
  loaded.estimated_memory_mb = memory;
  return loaded;
}

LoadedMesh spread_mesh(const Comm& comm, mesh::MeshSlice slice, Timings& timings,
                       const Distribution& distribution) {
  const CellCounts cells = count_cells(comm, slice);
  std::vector<std::string> counts;
  for (const Shape shape : all_shapes) {
    const auto count = static_cast<GlobalIndex>(cells[static_cast<int>(shape)]);
    if (count > 0) counts.push_back(counted(count, info(shape).name, info(shape).plural));
  }
  timings.announce(Phase::read, fmt::format("{}: {}", slice.name, listed(counts)));

  LoadedMesh loaded = timings.measure(Phase::partition, [&] {
    const auto commonest = static_cast<Shape>(std::ranges::max_element(cells) - cells.begin());
    const double all = std::accumulate(cells.begin(), cells.end(), 0.0);
    const double weight = distribution.weight && all > 0 ? distribution.weight(commonest, all) : 1;
    LoadedMesh result{partition::distribute(comm, std::move(slice), distribution.rcm, weight), {}, {}, 0};
    if (distribution.cuts) part_cells(result.domain, distribution, weight);
    result.bodies = partition::find_bodies(result.domain);
    result.balance = partition::balance_of(result.domain);
    return result;
  });
  if (!distribution.joins_bodies) report_bodies(loaded);
  timings.announce(
      Phase::partition,
      fmt::format("{}, imbalance {:.1f}%, {:.1f}% of cells on cuts",
                  counted(static_cast<GlobalIndex>(comm.size()) * loaded.domain.tiling.threads(), "part"),
                  100 * (loaded.balance.imbalance - 1), 100 * loaded.balance.replication));
  return loaded;
}

void report_bodies(const LoadedMesh& loaded, bool should_touch) {
  if (loaded.bodies.count > 1 && should_touch && may_touch(loaded.domain, loaded.bodies)) {
    warn("separate_bodies",
         "{} has {} bodies that share no vertex, so nothing flows between them. "
         "If they should touch, join them by a [contact.NAME] with \"between\" and resistance = 0, or mesh "
         "them together (in Gmsh, with BooleanFragments).",
         loaded.domain.mesh.name, loaded.bodies.count);
  } else if (loaded.bodies.count > 1) {
    notice("{} has {} bodies that share no vertex, and {}.", loaded.domain.mesh.name, loaded.bodies.count,
           should_touch ? "lie apart" : "exchange heat only by radiation");
  }
}

std::optional<partition::DofMap> quadratic_nodes_of(const partition::Domain& domain, bool even_if_straight) {
  if (!even_if_straight && !domain.comm.any(!domain.mesh.curvature.empty())) return {};
  partition::RankPart part = fem::raise_order(domain);
  fem::check_curved_cells(domain.comm, part.mesh);
  return partition::number_nodes(domain.comm, std::move(part), true);
}

void part_cells(LoadedMesh& loaded, const Distribution& distribution) {
  if (!distribution.cuts) return;
  part_cells(loaded.domain, distribution, 1);
  loaded.bodies = partition::find_bodies(loaded.domain);
}

// From the peak resident memory of `weft run` on boxes of 300,000 to a million nodes. A pyramid counts as two
// tetrahedra.
double scalar_cell_bytes(Shape shape, int order) {
  return (order == 1 ? CellCounts{0, 270, 570, 185, 560, 1280, 370}
                     : CellCounts{0, 1600, 3600, 1800, 7300, 16000, 3600})[static_cast<int>(shape)];
}

double cell_bytes_of(const Distribution& distribution, Shape shape) {
  return distribution.cell_bytes ? distribution.cell_bytes(shape) : scalar_cell_bytes(shape, 1);
}

}  // namespace weft::physics
