#include "cad/mesher.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "base/memory.hpp"
#include "base/text.hpp"
#include "base/timer.hpp"
#include "base/warnings.hpp"
#include "cad/mesh_cache.hpp"
#include "cad/recipe.hpp"
#include "io/gmsh.hpp"
#include "io/read_mesh.hpp"
#include "mesh/untangle.hpp"

namespace weft::cad {
namespace {

/// Raise it with any change to the meshes that are made, so that none is taken from the cache.
constexpr int recipe_version = 1;

void refuse_without_body(const Source& source, const Survey& survey) {
  const bool is_flat = std::ranges::min(survey.extent) <= 1e-4 * std::ranges::max(survey.extent);
  if (survey.dimension == 3 || (survey.dimension == 2 && (is_flat || source.is_script))) return;
  throw InputError("{}: there is no solid, and no flat surface. {}", source.file.string(),
                   source.is_script ? "Add a Volume or a Plane Surface."
                                    : "Export the model as solids, not as their surfaces.");
}

void refuse_too_many(const Source& source, const Survey& survey, double size, double scale) {
  constexpr double gmsh_bytes_of_cell = 1000;
  const double cells = cells_of_size(survey, size);
  if (cells * gmsh_bytes_of_cell <= usable_memory_mb(Comm(MPI_COMM_SELF)) * (1 << 20)) return;
  throw InputError(
      "{}: a size of {:g} would give about {:.1e} cells, more than Gmsh has memory for. The size is in the "
      "file's units, "
      "before mesh.scale, and in those the geometry is {:.4g} long. For a mesh so fine, refine a coarser one "
      "with mesh.refine.",
      source.file.string(), scale * size, cells, scale * std::ranges::max(survey.extent));
}

/// OpenCASCADE's tolerances are absolute.
std::string advice_on_failure(const Survey& survey) {
  const double extent = std::ranges::max(survey.extent);
  constexpr std::string_view usual =
      "Try a smaller mesh.size, or take slivers, copies and small details out of the geometry.";
  if (extent >= 1 && extent <= 1e5) return std::string(usual);
  return fmt::format(
      "{} Gmsh does best with a model that is 1 to 100,000 long, and this is {:.3g}: draw it in other units, "
      "and set mesh.scale.",
      usual, extent);
}

/// Coarse faces may cut through each other, so a size of Weft's own choosing is halved if Gmsh fails.
std::filesystem::path make_mesh(const GmshProgram& gmsh, const Source& source, const MeshRequest& request) {
  // OpenCASCADE turns a STEP file's lengths into millimetres.
  const double scale = source.unit ? 1e-3 / source.unit->metres : 1;
  const Survey survey(gmsh, source);
  refuse_without_body(source, survey);
  Preparation preparation(source, survey);
  // Gmsh cannot curve the cells of a model that is a million long.
  const double shrinking = !source.is_script && std::ranges::max(survey.extent) > 1e5 ? 1e-3 : 1;
  std::optional<double> size = request.size ? *request.size / scale : default_size(source, survey);
  for (int retries = size && !request.size ? 1 : 0;; --retries) {
    if (size) refuse_too_many(source, survey, *size, scale);
    try {
      const std::string commands =
          meshing_commands(source, survey, size ? std::optional(shrinking * *size) : size, request.order,
                           scale / shrinking, preparation.glues);
      std::filesystem::path mesh =
          gmsh.run(preparation.commands + commands, "mesh.msh", advice_on_failure(survey),
                   fmt::format("Geometry.OCCScaling = {};\n", shrinking));
      preparation.remarks.size = scale * size.value_or(0);
      preparation.remarks.append_to(mesh);
      return mesh;
    } catch (const GmshFailure&) {
      if (retries == 0 || !size) throw;
      notice("{}: Gmsh fails at a size of {:.3g}, so it tries half that.", source.file.string(),
             scale * *size);
      *size /= 2;
    }
  }
}

mesh::MeshSlice mesh_on_root(const MeshRequest& request) {
  const Stopwatch watch;
  const std::string name = request.file.string();
  const Source source(request.file);
  if (!source.is_unit_known)
    notice(
        "{} states no unit of length that Weft knows. Its lengths are taken in millimetres; check its "
        "extent.",
        name);
  if (source.unit && source.unit->metres != 1 && !request.is_scaled)
    notice(
        "{0} is in {1}, and so are the case's lengths. For SI units, set scale = {2:g} under [mesh]; to keep "
        "{1}, set scale = 1.",
        name, source.unit->name, source.unit->metres);

  const std::size_t key = std::hash<std::string>()(fmt::format(
      "{} {} {} {}", recipe_version, source.hash.value_or(0), request.size.value_or(0), request.order));
  const std::optional<std::filesystem::path> cached = source.hash ? cached_mesh(key) : std::nullopt;
  std::optional<GmshProgram> gmsh;
  const std::filesystem::path file = cached ? *cached : make_mesh(gmsh.emplace(source), source, request);
  mesh::MeshSlice mesh = io::read_gmsh(file);
  if (!cached && source.hash) cache_mesh(key, file);

  const Remarks remarks = Remarks::of(file);
  report("{:<10}{:>8.3f} s   {}, {}", "mesh", watch.seconds(), cached ? "from the cache" : "by Gmsh",
         remarks.size > 0 ? fmt::format("size {:.3g}", remarks.size) : "with the script's sizes");
  if (!remarks.overlap.empty()) warn("overlapping_solids", "{}: {}", name, remarks.overlap);
  for (const std::string& text : remarks.notices) notice("{}: {}", name, text);
  if (const Index cells = mesh::untangle(mesh); cells > 0)
    notice("{}: {} would be inside out, and so follow the curves less closely.", name,
           counted(cells, "cell"));
  return mesh;
}

}  // namespace

mesh::MeshSlice mesh_geometry(const Comm& comm, const MeshRequest& request) {
  return io::read_on_root(comm, request.file, [&] { return mesh_on_root(request); });
}

}  // namespace weft::cad
