#include "study/plot.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/process.hpp"

namespace weft {
namespace {

constexpr const char* run_script =
#include "plot.text"
    ;

constexpr const char* scaling_script =
#include "plot_scaling.text"
    ;

Status draw(const char* script, const std::filesystem::path& folder) {
  // The distribution's modules are only visible to its own interpreter, which need not be first on the path.
  const char* chosen = std::getenv("WEFT_PYTHON");
  const int status = run_process({chosen != nullptr ? chosen : "/usr/bin/python3", "-Pc", script, folder},
                                 "Set WEFT_PYTHON to a Python with matplotlib and h5py.");
  if (status > 128) throw RunError("the plotting script was killed.");
  return status <= 2 ? static_cast<Status>(status) : Status::failed;
}

}  // namespace

Status plot_scaling(const std::filesystem::path& folder) { return draw(scaling_script, folder); }

Status plot_results(const std::filesystem::path& folder) {
  std::error_code absent;
  if (!exists(folder / "scaling.csv", absent)) return draw(run_script, folder);
  const Status study = plot_scaling(folder);
  return exists(folder / "summary.json", absent) ? std::max(study, draw(run_script, folder)) : study;
}

}  // namespace weft
