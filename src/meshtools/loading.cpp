#include "meshtools/loading.hpp"

#include "base/cores.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "cad/source.hpp"
#include "fem/quadratic.hpp"
#include "io/read_mesh.hpp"

namespace weft::meshtools {
namespace {

physics::LoadedMesh load(const Comm& comm, const MeshFile& source) {
  const bool is_geometry = io::is_cad_file(source.file);
  if (source.size && !is_geometry) throw InputError("--size is only for a STEP, BREP or .geo file.");
  if (!source.facets.empty() && is_geometry) throw InputError("--facets is only for an XDMF mesh.");
  start_threads(comm, std::nullopt);
  const WithoutReport quiet;
  Timings timings(comm);
  return physics::load_mesh(comm,
                            {.place = source.file.string(),
                             .file = source.file,
                             .facets = source.facets,
                             .box = {},
                             .size = source.size},
                            timings, {.curves = physics::Curves::followed});
}

/// A cell that is inside out stops only a run that follows the curves.
std::optional<mesh::Mesh> curved_mesh(const partition::Domain& domain) {
  if (!domain.comm.any(!domain.mesh.curvature.empty())) return {};
  mesh::Mesh mesh = fem::raise_order(domain).mesh;
  try {
    agree(domain.comm, [&] { fem::check_curved_cells(domain.comm, mesh); });
  } catch (const Error& error) {
    if (error.status() != Status::bad_input) throw;
    notice("{}", error.what());
  }
  return mesh;
}

}  // namespace

Loaded::Loaded(const Comm& comm, const MeshFile& source)
    : straight(load(comm, source)),
      curved(curved_mesh(straight.domain)),
      unit(comm.is_root() && io::is_cad_file(source.file) ? cad::Source(source.file).unit : std::nullopt) {}

}  // namespace weft::meshtools
