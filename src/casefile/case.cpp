#include "casefile/case.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "base/warnings.hpp"
#include "casefile/adapt.hpp"
#include "casefile/coupled.hpp"
#include "casefile/euler.hpp"
#include "casefile/scalar.hpp"
#include "casefile/shared.hpp"
#include "casefile/solidification.hpp"
#include "io/read_mesh.hpp"

namespace weft::casefile {
namespace {

constexpr std::uintmax_t largest_file = std::uintmax_t{16} << 20;

void read_parameters(const Entry& table, Context& context) {
  for (const auto& [name, entry] : named_entries(table, "")) {
    if (!expression::is_name(name) || context.names.contains(name)) {
      throw InputError(
          "{} cannot name a parameter. Use letters, digits and _, and avoid x, y, z, t, u, pi and the "
          "functions.",
          entry.place());
    }
    context.names[name] = entry.number() + (name == context.varied ? context.shift : 0);
  }
}

/// One that the file defines may be a spare, but one that is set from outside is meant to act.
void warn_of_unused_parameters(const Entry& table, const Context& context) {
  const std::vector<std::string> used(context.used_names.begin(), context.used_names.end());
  for (const auto& [name, entry] : named_entries(table, "")) {
    if (context.used_names.contains(name) || !place_of(entry.node()).starts_with("--set")) continue;
    warn("unused_parameter", "{} is in no formula, so it has no effect.{} Use it, or leave it out.",
         entry.place(), suggestion(name, used));
  }
}

mesh::Box read_box(const Section& section) {
  const std::vector<Entry> cells = section["cells"].list();
  if (cells.size() != 2 && cells.size() != 3) section["cells"].refuse("must have two or three entries");
  mesh::Box box;
  for (std::size_t d = 0; d < cells.size(); ++d) box.cells[d] = cells[d].integer(1, 1'000'000);
  for (const std::string_view key : {"size", "origin"}) {
    if (!section.has(key)) continue;
    const std::vector<Entry> entries = section[key].list();
    if (entries.size() != cells.size()) section[key].refuse("must have as many entries as cells has");
    for (std::size_t d = 0; d < cells.size(); ++d) {
      (key == "size" ? box.size : box.origin)[d] =
          key == "size" ? entries[d].positive() : entries[d].number();
    }
  }
  const auto chosen = [&](const std::vector<std::string>& words) {
    return section.has("element") ? section["element"].choice(words) : 0;
  };
  box.shape =
      cells.size() == 2
          ? std::array{Shape::triangle, Shape::quadrilateral}[chosen({"triangle", "quad"})]
          : std::array{Shape::tetrahedron, Shape::prism, Shape::hexahedron}[chosen({"tet", "prism", "hex"})];
  return box;
}

MeshSource read_mesh_source(const Section& section, MeshFrom from) {
  section.exclude("file", "box");
  section.exclude("box", "facets");
  const bool names_mesh = section.has("file") || section.has("box");
  if (!names_mesh && from != MeshFrom::the_caller)
    throw InputError("{} needs a file or a box.", section.place());
  if (names_mesh && from == MeshFrom::the_caller)
    throw InputError("{} cannot go with a mesh that is passed as arrays. Keep one of them.", section.place());
  MeshSource source;
  source.place = section.place();
  if (section.has("box")) source.box = read_box(Section(section["box"], "mesh.box"));
  if (section.has("file")) source.file = section["file"].path(from == MeshFrom::the_case);
  if (section.has("facets")) source.facets = section["facets"].path(from == MeshFrom::the_case);
  if (section.has("size")) source.size = section["size"].positive();
  if (source.size && !io::is_cad_file(source.file))
    throw InputError("{} is only for a STEP, BREP or .geo file. To make a mesh finer, use refine.",
                     section["size"].place());
  if (io::is_cad_file(source.file)) section.exclude("file", "facets");
  source.scale = section["scale"].positive();
  source.scale_is_default = place_of(section["scale"].node()).empty();
  source.refine = static_cast<int>(section["refine"].integer(0, 12));
  source.axisymmetric = section.has("axisymmetric") && section["axisymmetric"].flag();
  source.curved = section["curved"].flag();
  return source;
}

void refuse_scalar_features(const Section& root, const Case& input) {
  constexpr std::string_view model = "Euler flow or solidification";
  refuse_sections(root, {"contact", "periodic", "enclosure", "point", "report", "line", "adapt"}, model);
  if (input.mesh.axisymmetric) refuse_sections(root.section("mesh"), {"axisymmetric"}, model);
  if (!input.fields.empty())
    throw InputError("{} is from a file, which has no place in {}. Give a formula.", input.fields[0].place,
                     model);
}

/// The type comes first, since it says which keys the rest may have.
Physics read_physics(const Section& root) {
  if (root.has("field")) return Physics::coupled;
  const Physics physics = physics_of(root["equation"]);
  return physics == Physics::elasticity || physics == Physics::navier_stokes ? Physics::coupled : physics;
}

Case read_case(toml::table& document, Context& context, MeshFrom mesh) {
  const Section root(Entry(document, context.file.string() + ": the case", context), "");
  if (root.has("parameters")) read_parameters(root["parameters"], context);

  Case result;
  result.file = context.file;
  if (mesh != MeshFrom::the_caller || root.has("mesh"))
    result.mesh = read_mesh_source(root.section("mesh"), mesh);
  result.physics = read_physics(root);
  switch (result.physics) {
    case Physics::scalar: read_scalar_case(root, result); break;
    case Physics::euler: read_euler_case(root, result); break;
    case Physics::solidification: read_solidification_case(root, result); break;
    default: read_coupled_case(root, context, result); break;
  }
  result.fields = std::move(context.fields);
  result.tables = std::move(context.tables);
  if (result.physics == Physics::euler || result.physics == Physics::solidification)
    refuse_scalar_features(root, result);
  if (root.has("parameters")) warn_of_unused_parameters(root["parameters"], context);
  return result;
}

}  // namespace

std::vector<const Settings*> Case::loose_settings() const {
  std::vector<const Settings*> all;
  const auto add = [&](const auto& patches) {
    for (const Patch& patch : patches) all.push_back(&patch.settings);
  };
  add(contacts);
  add(periodics);
  add(points);
  return all;
}

std::vector<const Settings*> Case::all_settings() const {
  std::vector<const Settings*> all = loose_settings();
  all.push_back(&equation.settings);
  for (const std::vector<Patch>* patches : {&regions, &boundaries}) {
    for (const Patch& patch : *patches) all.push_back(&patch.settings);
  }
  return all;
}

bool Case::has_material(std::string_view key) const {
  return equation.settings.contains(key) ||
         std::ranges::any_of(regions, [&](const Patch& region) { return region.settings.contains(key); });
}

void require_continuous_scalar(const Case& input, std::string_view user) {
  if (input.physics == Physics::scalar && !input.discretisation.discontinuous) return;
  throw InputError(
      "{}: {} takes only Poisson and convection-diffusion with continuous elements, as one [equation].",
      input.file.string(), user);
}

std::string read_case_text(const Comm& comm, const std::filesystem::path& file) {
  Array<char> bytes;
  if (comm.is_root()) {
    std::error_code error;
    if (std::filesystem::file_size(file, error) > largest_file && !error) {
      throw InputError("{}: a case file can have at most 16 MB. Is this the mesh?", file.string());
    }
    if (io::is_mesh_file(file)) {
      throw InputError(
          "{}: this is a mesh, not a case. Name it in a case file, as file under [mesh]; `weft init` writes "
          "one.",
          file.string());
    }
    bytes = read_file(file);
  }
  comm.broadcast(bytes);
  return {bytes.begin(), bytes.end()};
}

Case load_case(const Comm& comm, const std::filesystem::path& file, const std::vector<std::string>& overrides,
               MeshFrom mesh) {
  return parse_case(read_case_text(comm, file), file, overrides, mesh);
}

Case parse_case(std::string_view text, const std::filesystem::path& file,
                const std::vector<std::string>& overrides, MeshFrom mesh, const std::filesystem::path& base) {
  const Context blank{file, base / file.parent_path()};
  toml::table document = parse_document(text, file.string(), overrides);
  Context context = blank;
  Case result = read_case(document, context, mesh);
  vary_parameters(result, context, [&](const std::string& parameter, double shift) {
    toml::table again = parse_document(text, file.string(), overrides);
    Context varied = blank;
    varied.varied = parameter;
    varied.shift = shift;
    return read_case(again, varied, mesh);
  });
  result.resolved = document_text(document);
  return result;
}

}  // namespace weft::casefile
