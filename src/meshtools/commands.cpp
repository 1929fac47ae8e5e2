#include "meshtools/commands.hpp"

#include <nlohmann/json.hpp>

#include "base/cores.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "fem/quadratic.hpp"
#include "io/text.hpp"
#include "io/write_results.hpp"
#include "mesh/tally.hpp"
#include "physics/mesh_summary.hpp"
#include "physics/meshing.hpp"

namespace weft::meshtools {
namespace {

namespace fs = std::filesystem;

physics::LoadedMesh load(const Comm& comm, const fs::path& file, const fs::path& facets) {
  start_threads(comm, std::nullopt);
  const WithoutReport quiet;
  Timings timings(comm);
  return physics::load_mesh(comm, {file.string(), file, facets, {}, 1, 0}, timings,
                            {.curves = physics::Curves::followed});
}

/// The mesh at order 2, if it is curved. A cell that is inside out stops only a run that follows the curves.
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

void report_groups(const mesh::Mesh& mesh, int dimension, const std::map<std::string, mesh::Tally>& groups) {
  const bool regions = dimension == mesh.dimension;
  if (groups.empty()) report("{:<12}none", regions ? "regions" : "boundaries");
  std::map<std::string, std::vector<std::string>> numbers;
  for (const mesh::Group& group : mesh.groups) {
    if (group.dimension == dimension && group.number && !group.name.empty())
      numbers[group.name].push_back(std::to_string(*group.number));
  }
  for (const auto& [title, tally] : groups) {
    report("{:<12}{}{}: {}, {} {:.6g}", regions ? "region" : "boundary", title,
           numbers.contains(title) ? " (" + listed(numbers[title]) + ")" : "",
           counted(static_cast<GlobalIndex>(tally.elements), regions ? "cell" : "face"),
           std::array{"length", "area", "volume"}[dimension - 1], tally.measure);
  }
}

}  // namespace

void print_mesh_info(const Comm& comm, const fs::path& file, const fs::path& facets, bool json) {
  const physics::LoadedMesh loaded = load(comm, file, facets);
  const std::optional<mesh::Mesh> curved = curved_mesh(loaded.domain);
  const double curved_volume = curved ? mesh::tally(comm, *curved).cells.measure : 0;
  if (json) {
    nlohmann::ordered_json summary = physics::mesh_summary(loaded);
    if (curved) summary["curved_volume"] = curved_volume;
    return print_report(summary.dump(2));
  }

  const mesh::Mesh& mesh = loaded.domain.mesh;
  const mesh::Tallies tallies = mesh::tally(comm, mesh);
  report("{}: {}D, {}, {}", mesh.name, mesh.dimension,
         counted(loaded.domain.total_rows, "vertex", "vertices"),
         counted(loaded.bodies.count, "connected part"));
  for (const mesh::Block<Index>& block : mesh.cells()) {
    GlobalIndex count = 0;
    for (Index cell = 0; cell < block.size(); ++cell) count += mesh.owns(block[cell]) ? 1 : 0;
    if (count = comm.sum(count); count > 0)
      report("{:<12}{}", "cells", counted(count, info(block.shape).name, info(block.shape).plural));
  }
  report("{:<12}{} to {}", "extent", position_text(mesh.bounds.low, mesh.dimension),
         position_text(mesh.bounds.high, mesh.dimension));
  report("{:<12}{:.6g}", mesh.dimension == 3 ? "volume" : "area", tallies.cells.measure);
  if (curved)
    report("{:<12}{:.6g} with the curves of second order; all else here is by the corners", "",
           curved_volume);
  const mesh::Quality quality = mesh::cell_quality(comm, mesh);
  report("{:<12}mean {:.2f} (1 is regular), worst {:.2g}: {}", "quality", quality.mean, quality.worst,
         quality.worst_cell);
  report_groups(mesh, mesh.dimension, tallies.regions);
  report_groups(mesh, mesh.dimension - 1, tallies.boundaries);
  double untagged = 0;
  for (std::size_t i = 0; i < mesh.labels.size(); ++i) {
    if (mesh.labels[i].outer && mesh.labels[i].groups.empty()) untagged += tallies.labels[i].elements;
  }
  if (untagged > 0)
    report("{:<12}{} in no group", "", counted(static_cast<GlobalIndex>(untagged), "outer face"));
}

void convert_mesh(const Comm& comm, const fs::path& file, const fs::path& facets, const fs::path& target) {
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
  const bool is_input = fs::equivalent(target, file, absent) || fs::equivalent(target, facets, absent);
  if (comm.is_root() && (is_input || (fs::exists(data, absent) && !fs::exists(target, absent)))) {
    throw InputError(
        "{}: writing it and {} would replace an input, or a file that is not its partner. Choose another "
        "name.",
        target.string(), data.filename().string());
  }
  const physics::LoadedMesh loaded = load(comm, file, facets);
  const std::optional<mesh::Mesh> curved = curved_mesh(loaded.domain);
  std::vector<std::string> replaced;
  for (const fs::path& old : {target, data}) {
    if (fs::exists(old, absent)) replaced.push_back(old.string());
  }
  io::write_mesh_file(comm, curved ? *curved : loaded.domain.mesh, target);
  if (!replaced.empty()) notice("replaced the earlier {}.", listed(replaced));
  report("Wrote {} and {}.", target.string(), data.string());
}

}  // namespace weft::meshtools
