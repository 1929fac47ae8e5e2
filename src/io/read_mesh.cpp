#include "io/read_mesh.hpp"

#include <functional>
#include <map>

#include "base/error.hpp"
#include "base/log.hpp"
#include "io/abaqus.hpp"
#include "io/collapsed_cells.hpp"
#include "io/exodus.hpp"
#include "io/gmsh.hpp"
#include "io/groups_json.hpp"
#include "io/med.hpp"
#include "io/nastran.hpp"
#include "io/su2.hpp"
#include "io/text.hpp"
#include "io/unv.hpp"
#include "io/vtu.hpp"
#include "io/xdmf.hpp"

namespace weft::io {
namespace {

void notice_if_large(const Comm& comm, const std::filesystem::path& file) {
  constexpr std::uintmax_t large = 500'000'000;
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(file, error);
  if (comm.size() > 1 && !error && bytes > large) {
    notice("{}: one rank reads all {} MB of this file. After `weft mesh convert`, each reads only its share.",
           file.string(), bytes / 1'000'000);
  }
}

bool is_xdmf(const std::string& extension) { return extension == ".xdmf" || extension == ".xmf"; }

/// Those that one rank reads, by their extensions.
const std::map<std::string_view, mesh::MeshSlice (*)(const std::filesystem::path&)> whole_file_readers{
    {".msh", read_gmsh},   {".msh2", read_gmsh},   {".msh4", read_gmsh},  {".su2", read_su2},
    {".inp", read_abaqus}, {".med", read_med},     {".unv", read_unv},    {".e", read_exodus},
    {".exo", read_exodus}, {".ex2", read_exodus},  {".g", read_exodus},   {".gen", read_exodus},
    {".vtu", read_vtu},    {".bdf", read_nastran}, {".nas", read_nastran}};

mesh::MeshSlice read_as_stored(const Comm& comm, const std::filesystem::path& file,
                               const std::filesystem::path& facets) {
  const std::string extension = lower_case(file.extension().string());
  if (is_xdmf(extension)) {
    if (!comm.any(comm.is_root() && has_inline_mesh(file))) return read_xdmf(comm, file, facets);
    return read_on_root(comm, file, [&] { return read_xdmf(Comm(MPI_COMM_SELF), file, facets); });
  }
  const auto reader = whole_file_readers.find(extension);
  if (reader == whole_file_readers.end()) {
    throw InputError(
        "{}: Weft reads meshes whose names end in .msh, .inp, .med, .unv, .exo, .vtu, .bdf, .su2 or .xdmf, "
        "and "
        "meshes .step, .brep and .geo files. {}.",
        file.string(),
        is_cad_file(file)    ? "This one is no mesh yet, and holds no data"
        : extension == ".h5" ? "Name the .xdmf file that goes with this one"
                             : "Convert this one with Gmsh or meshio");
  }
  if (!facets.empty()) {
    throw InputError("{}: a facet file goes only with an XDMF mesh, which {} is not. Leave it out.",
                     facets.string(), file.string());
  }
  return read_on_root(comm, file, [&] { return reader->second(file); });
}

}  // namespace

mesh::MeshSlice read_on_root(const Comm& comm, const std::filesystem::path& file,
                             const std::function<mesh::MeshSlice()>& read) {
  mesh::MeshSlice mesh;
  if (comm.is_root()) {
    notice_if_large(comm, file);
    mesh = read();
  }
  mesh.name = file.string();
  mesh.dimension = comm.max(mesh.dimension);
  mesh.axisymmetric = comm.any(mesh.axisymmetric);
  std::string groups = groups_to_json(mesh.groups, mesh.labels);
  comm.broadcast(groups);
  if (!comm.is_root()) groups_from_json(groups, mesh.name, mesh);
  return mesh;
}

MeshOutline outline_of(const std::filesystem::path& file) {
  constexpr double bytes_of_cell = 40;
  constexpr std::uintmax_t largest_parsed = 50'000'000;
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(file, error);
  if (error) return {};
  if (is_xdmf(lower_case(file.extension().string())) && bytes < largest_parsed) return outline_of_xdmf(file);
  return {static_cast<double>(bytes) / bytes_of_cell};
}

mesh::MeshSlice read_mesh(const Comm& comm, const std::filesystem::path& file,
                          const std::filesystem::path& facets) {
  mesh::MeshSlice mesh = read_as_stored(comm, file, facets);
  restore_collapsed_cells(mesh);
  return mesh;
}

bool is_cad_file(const std::filesystem::path& file) {
  constexpr std::array extensions{".step", ".stp", ".brep", ".geo"};
  return std::ranges::count(extensions, lower_case(file.extension().string())) > 0;
}

bool is_mesh_file(const std::filesystem::path& file) {
  const std::string extension = lower_case(file.extension().string());
  return is_xdmf(extension) || whole_file_readers.contains(extension) || is_cad_file(file);
}

}  // namespace weft::io
