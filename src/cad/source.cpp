#include "cad/source.hpp"

#include <algorithm>
#include <cctype>

#include "base/error.hpp"
#include "base/file.hpp"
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

bool has_sizes(std::string_view statements) {
  bool found = false;
  const auto note = [&](std::string_view /*rest*/) { found = true; };
  for (const char* command :
       {"MeshSize", "Characteristic", "Field[", "Transfinite", "Mesh1;", "Mesh2;", "Mesh3;"})
    for_each_use(statements, command, note);
  // A point's fourth number is a size.
  for_each_use(statements, "Point(", [&](std::string_view rest) {
    found |= std::ranges::count(rest.substr(0, rest.find(';')), ',') >= 3;
  });
  return found;
}

}  // namespace

Source::Source(std::filesystem::path the_file) : file(std::move(the_file)) {
  if (extension_of(file) == ".geo") {
    is_script = true;
    uses_open_cascade = false;
    read_script(file, 0);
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
  unit = step_length_unit(text);
}

void Source::read_script(const std::filesystem::path& script, int depth) {
  constexpr int deepest = 16;
  if (depth > deepest) throw InputError("{}: the script includes itself. Remove that line.", script.string());
  const std::string text = text_of(script);
  mix(hash, text);
  const std::string statements = statements_of(text);
  uses_open_cascade |= statements.find("\"OpenCASCADE\"") != nowhere;
  sets_sizes |= has_sizes(statements);
  for (const char* command : {"GetEnv(", "SystemCall", "ListFromFile(", ".FileName"}) {
    if (statements.find(command) != nowhere) hash.reset();
  }
  for (const char* command : {"Include", "Merge", "ShapeFromFile("}) {
    for_each_use(statements, command, [&](std::string_view rest) {
      const std::filesystem::path named =
          script.parent_path() / rest.substr(0, rest.find('"', 1)).substr(rest.empty() ? 0 : 1);
      if (std::error_code absent; !rest.starts_with('"') || !is_regular_file(named, absent))
        return hash.reset();
      extension_of(named) == ".geo" ? read_script(named, depth + 1) : mix(hash, text_of(named));
    });
  }
}

}  // namespace weft::cad
