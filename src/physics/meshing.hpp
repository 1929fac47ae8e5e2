#pragma once

#include <functional>

#include "base/timer.hpp"
#include "casefile/case.hpp"
#include "partition/bodies.hpp"
#include "partition/cut.hpp"
#include "partition/domain.hpp"

namespace weft::physics {

/// A case's mesh, read or generated, scaled, refined and distributed.
struct LoadedMesh {
  partition::Domain domain;
  partition::Bodies bodies;
  partition::Balance balance;
  double estimated_memory_mb = 0;  ///< with the default solver, over all ranks
};

/// What a run makes of the nodes of second order, apart from refining by them.
enum class Curves : std::uint8_t { never, at_higher_order, followed };

struct Distribution {
  bool rcm = true;
  /// This rank's weight, given the commonest shape and the number of all cells. Without it the ranks are
  /// equal.
  std::function<double(Shape shape, double cells)> weight{};
  /// The bytes that the run needs for each cell of a shape, if it is not a scalar solve with linear elements.
  std::function<double(Shape shape)> cell_bytes{};
  std::string_view remedy = "a coarser mesh";  ///< for too little memory
  Curves curves = Curves::never;
  /// The surfaces along which the cells are to be parted.
  std::function<std::vector<partition::Cut>(const partition::Domain&)> cuts{};
  bool joins_bodies = false;  ///< then the caller reports them
};

/// Refuses a run that needs more than `slack` times the memory that its nodes allow it. Collective.
void require_memory(const Comm& comm, std::string_view place, double cells, double needed_mb,
                    std::string_view remedy, double slack = 1.25);

/// Refuses a mesh that is far too large for the memory at hand. Reports the read and partition phases. A
/// slice that is `given` takes the place of the file. Collective.
LoadedMesh load_mesh(const Comm& comm, const casefile::MeshSource& source, Timings& timings,
                     const Distribution& distribution = {}, std::optional<mesh::MeshSlice> given = {});

/// How a model gets its case's mesh: by `load_mesh`, or from a caller who has kept it.
using MeshLoader = std::function<LoadedMesh(const casefile::Case&, Timings&, const Distribution&)>;

/// The mesh in a source's file as it stands, or that of the geometry there. Collective.
mesh::MeshSlice read_mesh_file(const Comm& comm, const casefile::MeshSource& source, Curves curves);

/// Finds the curvature of a mesh of second order if the run will use it, and says what it will not use.
/// Collective.
void read_curves(const Comm& comm, const casefile::MeshSource& source, Curves curves, mesh::MeshSlice& slice);

/// The part of `load_mesh` that follows the reading. Collective.
LoadedMesh spread_mesh(const Comm& comm, mesh::MeshSlice slice, Timings& timings,
                       const Distribution& distribution = {});

/// Says if there are several bodies, with a warning if they `should_touch` and may.
void report_bodies(const LoadedMesh& loaded, bool should_touch = true);

/// The dof map of order 2 of a domain that is curved. Refuses a cell that is inside out. Collective.
std::optional<partition::DofMap> quadratic_nodes_of(const partition::Domain& domain, bool even_if_straight);

/// Parts the cells of a mesh that was loaded without the distribution's cuts. Collective.
void part_cells(LoadedMesh& loaded, const Distribution& distribution);

/// What a scalar solve with continuous elements needs for a cell.
double scalar_cell_bytes(Shape shape, int order);

/// What a run needs for a cell of a shape.
double cell_bytes_of(const Distribution& distribution, Shape shape);

}  // namespace weft::physics
