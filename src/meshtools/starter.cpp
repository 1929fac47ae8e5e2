#include <fmt/format.h>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "casefile/quoting.hpp"
#include "io/read_mesh.hpp"
#include "io/text.hpp"
#include "meshtools/commands.hpp"
#include "meshtools/groups.hpp"

namespace weft::meshtools {
namespace {

using casefile::key_text;

/// A comment ends at a line's end, and may hold no other control character.
std::string comment_text(std::string text) {
  std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, ' ');
  return text;
}

/// From the case's folder, unless the two share only the root.
std::string path_text(const std::filesystem::path& file, const std::filesystem::path& target) {
  const auto real_folder = [](const std::filesystem::path& path) {
    return weakly_canonical(absolute(path).parent_path());
  };
  const std::filesystem::path whole = real_folder(file) / file.filename(), folder = real_folder(target);
  const bool is_far = std::distance(folder.begin(), std::ranges::mismatch(folder, whole).in1) < 2;
  const std::string text = is_far ? whole : whole.lexically_relative(folder);
  if (!io::is_utf8(text))
    throw InputError("{}: a case file cannot name a path that is not UTF-8. Rename it.", text);
  return casefile::string_text(text);
}

std::string mesh_section(const MeshFile& source, const Loaded& loaded, const std::filesystem::path& target) {
  const mesh::Mesh& mesh = loaded.straight.domain.mesh;
  std::string text = fmt::format("[mesh]\nfile = {}\n", path_text(source.file, target));
  if (!source.facets.empty()) text += fmt::format("facets = {}\n", path_text(source.facets, target));
  text += fmt::format("# It reaches from {} to {}.\n", position_text(mesh.bounds.low, mesh.dimension),
                      position_text(mesh.bounds.high, mesh.dimension));
  text += loaded.unit
              ? fmt::format("scale = {:g}   # the file is in {}\n", loaded.unit->metres, loaded.unit->name)
              : "scale = 1   # to metres: 1e-3 if the file is in millimetres\n";
  if (source.size) text += fmt::format("size = {}   # of the cells, in the file's units\n", *source.size);
  text += "# refine = 1   # halves the cells, to show whether they are small enough\n";
  if (mesh.dimension == 2) text += "# axisymmetric = true   # if x is a radius, and y the axis\n";
  if (loaded.curved && !io::is_cad_file(source.file))
    text += "\n[discretization]\norder = 2   # follows the mesh's curved cells\n";
  return text;
}

std::string region_sections(const Comm& comm, const mesh::Mesh& mesh) {
  std::string text = R"(
[equation]
type = "poisson"   # conduction; "convection-diffusion" has a velocity too
unit = "degC"
diffusivity = 1   # the conductivity, W/(m K), where a region has none of its own
# capacity = 1e6   # density times specific heat, J/(m^3 K), for [time]
)";
  for (const GroupFacts& region : facts_of_groups(comm, mesh, mesh.dimension)) {
    text += fmt::format("\n[region.{}]   # {}\n# diffusivity = 1\n# power = 1   # W\n",
                        key_text(region.title), region.description(mesh.dimension, mesh));
  }
  return text;
}

std::string boundary_sections(const Comm& comm, const mesh::Mesh& mesh) {
  std::string text = R"(
# A boundary takes one of:
#   value = 20                         its temperature
#   flux = 1000                        inward, W/m^2; or power = 5, in W
#   transfer = 10 and ambient = 20     convection, W/(m^2 K); emissivity = 0.8 adds radiation

[boundary."*"]   # all outer faces with no other condition; without this they are insulated
transfer = 10
ambient = 20
)";
  const std::vector<GroupFacts> boundaries = facts_of_groups(comm, mesh, mesh.dimension - 1);
  if (!boundaries.empty())
    text +=
        "\n# The file's boundaries, in its own units. To use one, take away its first # and give it a "
        "condition.\n";
  for (const GroupFacts& boundary : boundaries)
    text += fmt::format("# [boundary.{}]   # {}\n", key_text(boundary.title),
                        comment_text(boundary.description(mesh.dimension - 1, mesh)));
  text += "\n# A boundary of your own:\n# [boundary.mine]\n";
  if (boundaries.size() > 1)
    return text + fmt::format(
                      "# faces = [{}, {}]   # or by a formula, as in where = \"x < 1e-9\"\n# value = 20\n",
                      casefile::string_text(boundaries[0].title), casefile::string_text(boundaries[1].title));
  return text + "# where = \"x < 1e-9\"\n# value = 20\n";
}

constexpr std::string_view closing_sections = R"(
# [time]   # without it the case is steady
# end = 60
# initial = 20

# [report.hottest]
# max = "u"
)";

}  // namespace

void write_starter_case(const Comm& comm, const MeshFile& source, std::filesystem::path target) {
  if (target.empty()) target = source.file.stem().concat(".toml");
  if (std::error_code absent; comm.any(comm.is_root() && exists(symlink_status(target, absent))))
    throw InputError("{} is there already. Remove it, or choose another name with -o.", target.string());
  const Loaded loaded(comm, source);
  std::string text =
      "# Heat conduction, in SI units. The values are placeholders: put in your own. `weft keys` lists all "
      "keys.\n\n";
  text += mesh_section(source, loaded, target);
  text += region_sections(comm, loaded.finest());
  text += boundary_sections(comm, loaded.finest());
  if (comm.is_root()) write_file(target, text.append(closing_sections));
  report("Wrote {0}. Put in the materials and conditions, and then: weft run {0}", target.string());
}

}  // namespace weft::meshtools
