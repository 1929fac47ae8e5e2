#include "meshtools/commands.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/folders.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "io/read_mesh.hpp"
#include "io/text.hpp"
#include "io/write_results.hpp"
#include "mesh/tally.hpp"
#include "meshtools/groups.hpp"
#include "physics/mesh_summary.hpp"

namespace weft::meshtools {
namespace {

namespace fs = std::filesystem;

void report_groups(const Comm& comm, const mesh::Mesh& mesh, int dimension) {
  const bool regions = dimension == mesh.dimension;
  const std::vector<GroupFacts> groups = facts_of_groups(comm, mesh, dimension);
  if (groups.empty()) report("{:<12}none", regions ? "regions" : "boundaries");
  for (const GroupFacts& group : groups) {
    report("{:<12}{}{}: {}, {}", regions ? "region" : "boundary", group.title,
           group.numbers.empty() ? "" : " (" + listed(group.numbers) + ")",
           counted(group.elements, regions ? "cell" : "face"), group.description(dimension, mesh));
  }
}

void report_as_json(const Comm& comm, const Loaded& loaded) {
  nlohmann::ordered_json summary = physics::mesh_summary(loaded.straight);
  if (loaded.curved) summary["curved_volume"] = mesh::tally(comm, *loaded.curved).cells.measure;
  if (loaded.unit) summary["metres_per_unit"] = loaded.unit->metres;
  print_report(summary.dump(2));
}

/// A geometry is measured with its curves, and a mesh by its corners, as their runs are by default.
void report_as_text(const Comm& comm, const Loaded& loaded, bool is_geometry) {
  const mesh::Mesh& mesh = loaded.straight.domain.mesh;
  const mesh::Mesh& measured = is_geometry ? loaded.finest() : mesh;
  const mesh::Tallies tallies = mesh::tally(comm, measured);
  report("{}: {}D, {}, {}", mesh.name, mesh.dimension,
         counted(loaded.straight.domain.total_rows, "vertex", "vertices"),
         counted(loaded.straight.bodies.count, "connected part"));
  for (const mesh::Block<Index>& block : mesh.cells()) {
    GlobalIndex count = 0;
    for (Index cell = 0; cell < block.size(); ++cell) count += mesh.owns(block[cell]) ? 1 : 0;
    if (count = comm.sum(count); count > 0)
      report("{:<12}{}", "cells", counted(count, info(block.shape).name, info(block.shape).plural));
  }
  report("{:<12}{} to {}{}", "extent", position_text(mesh.bounds.low, mesh.dimension),
         position_text(mesh.bounds.high, mesh.dimension), loaded.unit ? ", in " + loaded.unit->name : "");
  report("{:<12}{:.6g}", mesh.dimension == 3 ? "volume" : "area", tallies.cells.measure);
  if (loaded.curved && !is_geometry)
    report("{:<12}{:.6g} with the curves of second order; all else here is by the corners", "",
           mesh::tally(comm, *loaded.curved).cells.measure);
  const mesh::Quality quality = mesh::cell_quality(comm, mesh);
  report("{:<12}mean {:.2f} (1 is regular), worst {:.2g}: {}", "quality", quality.mean, quality.worst,
         quality.worst_cell);
  report_groups(comm, measured, mesh.dimension);
  report_groups(comm, measured, mesh.dimension - 1);
  double untagged = 0;
  for (std::size_t i = 0; i < mesh.labels.size(); ++i) {
    if (mesh.labels[i].outer && mesh.labels[i].groups.empty()) untagged += tallies.labels[i].elements;
  }
  if (untagged > 0)
    report("{:<12}{} in no group", "", counted(static_cast<GlobalIndex>(untagged), "outer face"));
}

/// The picture is drawn on the root, from a file of its own.
Status draw_faces(const Comm& comm, const MeshFile& source, const Loaded& loaded,
                  const plot::Options& options) {
  Status status = Status::done;
  if (comm.is_root()) {
    const Comm alone(MPI_COMM_SELF);
    const TemporaryFolder folder;
    agree(alone, [&] {
      const WithoutReport quiet(Verbosity::silent);
      std::optional<Loaded> whole;
      io::write_mesh_file(alone,
                          (comm.size() == 1 ? loaded : whole.emplace(alone, source)).straight.domain.mesh,
                          folder.path() / "mesh.xdmf");
    });
    status = plot::plot_faces(folder.path() / "mesh.h5", options);
  }
  return static_cast<Status>(comm.max(static_cast<int>(status)));
}

}  // namespace

Status print_mesh_info(const Comm& comm, const MeshFile& source, bool json, const plot::Options& picture) {
  const Loaded loaded(comm, source);
  json ? report_as_json(comm, loaded) : report_as_text(comm, loaded, io::is_cad_file(source.file));
  return picture.contains("output") ? draw_faces(comm, source, loaded, picture) : Status::done;
}

void convert_mesh(const Comm& comm, const MeshFile& source, const fs::path& target) {
  if (io::lower_case(target.extension().string()) != ".xdmf")
    throw InputError("{}: the new file's name must end in .xdmf.", target.string());
  if (target.stem().string().find(':') != std::string::npos)
    throw InputError("{}: XDMF cannot refer to a file with a colon in its name.", target.string());
  // Open MPI makes longer names of it, in a buffer that it does not check.
  constexpr std::size_t longest_name = 200;
  if (comm.size() > 1 && target.filename().string().size() > longest_name)
    throw InputError("{}: on several ranks the new file's name may have at most {} bytes.", target.string(),
                     longest_name);
  // Anyone's data could be in an HDF5 file of that name, the input's own among them.
  const fs::path data = fs::path(target).replace_extension(".h5");
  std::error_code absent;
  const bool is_input =
      fs::equivalent(target, source.file, absent) || fs::equivalent(target, source.facets, absent);
  if (comm.is_root() && (is_input || (fs::exists(data, absent) && !fs::exists(target, absent)))) {
    throw InputError(
        "{}: writing it and {} would replace an input, or a file that is not its partner. Choose another "
        "name.",
        target.string(), data.filename().string());
  }
  const Loaded loaded(comm, source);
  std::vector<std::string> replaced;
  for (const fs::path& old : {target, data}) {
    if (fs::exists(old, absent)) replaced.push_back(old.string());
  }
  io::write_mesh_file(comm, loaded.finest(), target);
  if (!replaced.empty()) notice("replaced the earlier {}.", listed(replaced));
  report("Wrote {} and {}.", target.string(), data.string());
}

}  // namespace weft::meshtools
