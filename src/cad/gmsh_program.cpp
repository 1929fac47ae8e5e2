#include "cad/gmsh_program.hpp"

#include <csignal>
#include <cstdlib>
#include <sstream>

#include "base/file.hpp"
#include "base/process.hpp"
#include "io/text.hpp"

namespace weft::cad {
namespace {

/// The first that Gmsh has printed, or nothing.
std::string first_error(const std::string& output) {
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("Error") || line.starts_with("Fatal"))
      return std::string(io::trimmed(std::string_view(line).substr(line.find(':') + 1, 300)));
  }
  return {};
}

}  // namespace

// Gmsh goes by a file's extension, and does not know each in every case of letters.
GmshProgram::GmshProgram(const Source& source) : name_(source.file.string()), input_(absolute(source.file)) {
  if (source.is_script) return;
  const std::filesystem::path link =
      folder_.path() / ("geometry" + io::lower_case(input_.extension().string()));
  create_symlink(std::exchange(input_, link), link);
}

std::filesystem::path GmshProgram::run(std::string_view script, std::string_view output,
                                       std::string_view advice, std::string_view options) const {
  const std::filesystem::path commands = folder_.path() / "weft.geo";
  std::filesystem::path result = folder_.path() / output;
  const std::filesystem::path prelude = folder_.path() / "options.geo";
  write_file(prelude, fmt::format("{}\n", options));
  write_file(commands, script);
  remove(result);
  const char* path = std::getenv("PATH");  // as it is now, which a Python program may have changed
  const auto [status, printed] = capture_process(
      {"env", "GMSH_HOME=" + folder_.path().string(),
       fmt::format("PATH={}", path != nullptr ? path : "/usr/bin"), "gmsh", "-v", "2", "-nt", "1",
       "-setstring", "weft_output", result, prelude, input_, commands, "-parse_and_exit"},
      "");
  constexpr int not_found = 127, killed = 128;
  if (status == not_found)
    throw InputError(
        "{}: a geometry is meshed by the program gmsh, which is not on the PATH. Install it (on Debian, the "
        "package gmsh), or name a mesh.",
        name_);
  if (status == killed + SIGINT || status == killed + SIGTERM || status == killed + SIGKILL)
    throw RunError(
        "{}: Gmsh was stopped before it had made the mesh. If memory ran out, use a larger mesh.size.",
        name_);
  const std::string error = first_error(printed);
  if (status == 0 && error.empty() && exists(result)) return result;
  throw GmshFailure("{}: Gmsh {}. {}", name_,
                    !error.empty() ? fmt::format("says \"{}\"", error)
                    : status != 0  ? fmt::format("has crashed, with status {}", status)
                                   : "ended early, as it does at an Exit in a script",
                    advice);
}

}  // namespace weft::cad
