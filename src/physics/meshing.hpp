#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>

#include "base/timer.hpp"
#include "case/case.hpp"
#include "mesh/locate.hpp"
#include "partition/bodies.hpp"
#include "partition/domain.hpp"

namespace weft {

/// A case's mesh, read or generated, scaled, refined and distributed.
struct LoadedMesh {
  Domain domain;
  Bodies bodies;
  Balance balance;
  double estimated_memory_mb = 0;  ///< with the default solver, over all ranks
};

struct Distribution {
  bool rcm = true;
  /// This rank's weight, given the commonest shape and the number of all cells. Without it the ranks are
  /// equal.
  std::function<double(Shape shape, double cells)> weight{};
  /// The bytes that the run needs for each cell of a shape, if it is not a scalar solve with linear elements.
  std::function<double(Shape shape)> cell_bytes{};
  std::string_view remedy = "a coarser mesh";  ///< for too little memory
};

/// Refuses a run that needs more than `slack` times the memory that its nodes allow it. Collective.
void require_memory(const Comm& comm, std::string_view place, double cells, double needed_mb,
                    std::string_view remedy, double slack = 1.25);

/// Refuses a mesh that is far too large for the memory at hand. Reports the read and partition phases.
/// Collective.
LoadedMesh load_mesh(const Comm& comm, const MeshSource& source, Timings& timings,
                     const Distribution& distribution = {});

/// The part of `load_mesh` that follows the reading. Collective.
LoadedMesh spread_mesh(const Comm& comm, MeshSlice slice, Timings& timings,
                       const Distribution& distribution = {});

/// The summary's "mesh" object. Collective.
nlohmann::ordered_json mesh_summary(const LoadedMesh& loaded);
nlohmann::ordered_json mesh_summary(const Comm& comm, const Mesh& mesh, Index bodies);

/// Refuses a probe that is outside the mesh. Collective.
Probes locate_probes(const OutputSettings& output, const Comm& comm, const Mesh& mesh);

/// The vector at each vertex, ghosts too, from a file on the same mesh. Collective.
Array<Point> load_vertex_field(const Domain& domain, const FieldSource& source,
                               const MeshSource& mesh_source);

}  // namespace weft
