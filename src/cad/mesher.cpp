#include "cad/mesher.hpp"

#include <algorithm>
#include <fstream>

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

/// What a run must say of a mesh, also if it is from the cache. It is a section of the file, which readers
/// skip.
struct Notes {
  double size = 0;  ///< 0 for a script's own
  std::string overlapping;

  void append_to(const std::filesystem::path& mesh) const {
    if (!(std::ofstream(mesh, std::ios::app)
          << fmt::format("$Weft\n{}\n{}\n$EndWeft\n", size, overlapping) << std::flush))
      throw RunError("{}: cannot be written. Is the disk full?", mesh.string());
  }

  static Notes of(const std::filesystem::path& mesh) {
    constexpr std::uintmax_t longest = 1 << 14;
    std::ifstream in(mesh);
    in.seekg(static_cast<std::streamoff>(file_size(mesh) - std::min(file_size(mesh), longest)));
    Notes notes;
    for (std::string line; std::getline(in, line);) {
      if (line == "$Weft") std::getline((in >> notes.size).ignore(), notes.overlapping);
    }
    return notes;
  }
};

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

/// Coarse faces may cut through each other, so a size of Weft's own choosing is halved if Gmsh fails.
std::filesystem::path make_mesh(const GmshProgram& gmsh, const Source& source, const MeshRequest& request) {
  // OpenCASCADE turns a STEP file's lengths into millimetres.
  const double scale = source.unit ? 1e-3 / source.unit->metres : 1;
  const Survey survey(gmsh, source);
  refuse_without_body(source, survey);
  const Preparation preparation(source, survey);
  std::optional<double> size = request.size ? *request.size / scale : default_size(source, survey);
  for (int retries = size && !request.size ? 1 : 0;; --retries) {
    if (size) refuse_too_many(source, survey, *size, scale);
    try {
      std::filesystem::path mesh =
          gmsh.run(meshing_commands(survey, preparation, size, request.order, scale), "mesh.msh",
                   "Try a smaller mesh.size, or take slivers and small details out of the geometry.");
      Notes{scale * size.value_or(0), listed(preparation.overlapping)}.append_to(mesh);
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

  const Notes notes = Notes::of(file);
  report("{:<10}{:>8.3f} s   {}, {}", "mesh", watch.seconds(), cached ? "from the cache" : "by Gmsh",
         notes.size > 0 ? fmt::format("size {:.3g}", notes.size) : "with the script's sizes");
  if (!notes.overlapping.empty())
    warn("overlapping_solids",
         "{}: other solids reach into: {}. The smaller of two keeps what they share. If that is not meant, "
         "mend the "
         "geometry.",
         name, notes.overlapping);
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
