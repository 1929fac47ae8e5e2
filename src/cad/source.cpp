#include "cad/source.hpp"

#include <algorithm>
#include <cctype>

#include "base/error.hpp"
#include "base/file.hpp"
#include "io/read_mesh.hpp"
#include "io/text.hpp"

namespace weft::cad {
namespace {

constexpr auto nowhere = std::string_view::npos;

std::string text_of(const std::filesystem::path& file) {
  const Array<char> bytes = read_file(file);
  return {bytes.begin(), bytes.end()};
}

std::string extension_of(const std::filesystem::path& file) {
  return io::lower_case(file.extension().string());
}

void mix(std::optional<std::size_t>& hash, std::string_view text) {
  if (hash) hash = 31 * *hash + std::hash<std::string_view>()(text);
}

/// A script without its comments, and without spaces outside its strings.
std::string statements_of(std::string_view script) {
  std::string kept;
  for (std::size_t at = 0; at < script.size(); ++at) {
    const std::string_view rest = script.substr(at);
    const auto skip_to = [&](std::string_view end, std::size_t from) {
      at += std::min(rest.find(end, from), rest.size()) + end.size() - 1;
    };
    if (rest.starts_with("//")) {
      skip_to("\n", 2);
    } else if (rest.starts_with("/*")) {
      skip_to("*/", 2);
    } else if (rest.starts_with('"')) {
      kept += rest.substr(0, rest.find('"', 1) + 1);
      skip_to("\"", 1);
    } else if (!io::is_space(rest.front())) {
      kept += rest.front();
    }
  }
  return kept;
}

/// Calls `visit` with what follows each use of a command.
template <class Visit>
void for_each_use(std::string_view statements, std::string_view command, Visit&& visit) {
  for (std::size_t at = statements.find(command); at != nowhere; at = statements.find(command, at + 1))
    visit(statements.substr(at + command.size()));
}

bool has_any(std::string_view statements, std::initializer_list<std::string_view> commands) {
  return std::ranges::any_of(commands,
                             [&](std::string_view command) { return statements.find(command) != nowhere; });
}

/// A point's fourth number is a size.
bool has_sized_point(std::string_view statements) {
  bool found = false;
  for_each_use(statements, "Point(", [&](std::string_view rest) {
    if (statements.substr(0, statements.size() - rest.size()).ends_with("PhysicalPoint(")) return;
    int depth = 1, commas = 0;
    for (const char letter : rest.substr(0, rest.find(';'))) {
      depth += (letter == '(' ? 1 : 0) - (letter == ')' ? 1 : 0);
      commas += letter == ',' && depth == 0 ? 1 : 0;
    }
    found |= commas >= 3;
  });
  return found;
}

const LengthUnit gmsh_unit{"millimetres", 1e-3};

}  // namespace

Source::Source(std::filesystem::path the_file) : file(std::move(the_file)) {
  if (extension_of(file) == ".geo") {
    is_script = true;
    uses_open_cascade = false;
    read_script(file, 0);
    // Gmsh reads these options with a script.
    if (const std::filesystem::path options = file.string() + ".opt"; exists(options))
      mix(hash, text_of(options));
    if (rescales_) unit.reset();
    return;
  }
  const std::string text = text_of(file);
  mix(hash, text);
  if (extension_of(file) == ".brep") return;
  if (text.find("ISO-10303-21") == nowhere)
    throw InputError("{}: this is not the plain text of a STEP file. Export the model as STEP, uncompressed.",
                     file.string());
  if (text.rfind("END-ISO-10303-21") == nowhere)
    throw InputError("{}: the file is cut short. Copy or export it again.", file.string());
  const std::optional<LengthUnit> stated = step_length_unit(text);
  is_unit_known = stated.has_value();
  unit = stated.value_or(gmsh_unit);
  products = step_products(text);
}

void Source::read_script(const std::filesystem::path& script, int depth) {
  constexpr int deepest = 16;
  if (depth > deepest) throw InputError("{}: the script includes itself. Remove that line.", script.string());
  const std::string text = text_of(script);
  mix(hash, text);
  io::require_line_feeds(script.string(), text);
  const std::string statements = statements_of(text);
  uses_open_cascade |= statements.find("\"OpenCASCADE\"") != nowhere;
  refers_to_tags |= has_any(statements, {"Field[", "Transfinite", "Periodic"});
  sets_sizes |=
      has_sized_point(statements) || has_any(statements, {"MeshSize", "Characteristic", "Field[",
                                                          "Transfinite", "Mesh1;", "Mesh2;", "Mesh3;"});
  rescales_ |= has_any(statements, {"OCCTargetUnit", "OCCScaling", "ScalingFactor", "Dilate", "Affine"});
  if (has_any(statements, {"GetEnv(", "SystemCall", "ListFromFile(", ".FileName"})) hash.reset();
  for (const std::string_view command : {"Include", "Merge", "ShapeFromFile("}) {
    for_each_use(statements, command, [&](std::string_view rest) {
      if (!rest.starts_with('"')) return hash.reset();
      const std::filesystem::path named = script.parent_path() / rest.substr(1, rest.find('"', 1) - 1);
      if (std::error_code absent; !is_regular_file(named, absent)) return hash.reset();
      if (command == "Include" || extension_of(named) == ".geo") return read_script(named, depth + 1);
      mix(hash, text_of(named));
      uses_open_cascade |= io::is_cad_file(named);
      if (extension_of(named) == ".step" || extension_of(named) == ".stp") unit = gmsh_unit;
    });
  }
}

}  // namespace weft::cad
