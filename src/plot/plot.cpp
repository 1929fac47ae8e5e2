#include "plot/plot.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/file.hpp"
#include "base/folders.hpp"
#include "base/process.hpp"

namespace weft::plot {
namespace {

struct Script {
  const char *name, *text;
};

constexpr auto scripts = std::to_array<Script>({
#include "scripts.text"
});

Status run_script(const char* command, const std::filesystem::path& place, const Options& options) {
  const TemporaryFolder folder;
  for (const auto& [name, text] : scripts) write_file(folder.path() / name, text);
  // The distribution's modules are only visible to its own interpreter, which need not be first on the path.
  const char* chosen = std::getenv("WEFT_PYTHON");
  std::vector<std::string> words{chosen != nullptr ? chosen : "/usr/bin/python3", "-B",
                                 folder.path() / "main.py", command, place};
  for (const auto& [name, value] : options) words.push_back(fmt::format("{}={}", name, value));
  const int status = run_process(words, "Set WEFT_PYTHON to a Python with matplotlib and h5py.");
  if (status > 128) throw RunError("the plotting script was killed.");
  return status <= 2 ? static_cast<Status>(status) : Status::failed;
}

}  // namespace

Status plot_scaling(const std::filesystem::path& folder) { return run_script("scaling", folder, {}); }

Status plot_results(const std::filesystem::path& folder, const Options& options) {
  std::error_code absent;
  if (!exists(folder / "scaling.csv", absent) || !options.empty()) return run_script("plot", folder, options);
  const Status study = plot_scaling(folder);
  return exists(folder / "summary.json", absent) ? std::max(study, run_script("plot", folder, {})) : study;
}

Status write_report(const std::filesystem::path& folder, const Options& options) {
  return run_script("report", folder, options);
}

Status plot_faces(const std::filesystem::path& mesh, const Options& options) {
  return run_script("faces", mesh, options);
}

}  // namespace weft::plot
