#include "study/plot.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <string>

namespace weft {
namespace {

constexpr const char* script =
#include "plot.text"
    ;

}  // namespace

Status plot_results(const std::filesystem::path& folder) {
  // The distribution's modules are only visible to its own interpreter, which need not be first on the path.
  const char* chosen = std::getenv("WEFT_PYTHON");
  std::array<std::string, 4> words{chosen != nullptr ? chosen : "/usr/bin/python3", "-Pc", script,
                                   folder.string()};
  const std::array<char*, 5> arguments{words[0].data(), words[1].data(), words[2].data(), words[3].data(),
                                       nullptr};
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, arguments[0], nullptr, nullptr, arguments.data(), environ);
      error != 0) {
    throw InputError("{} cannot be run: {}. Set WEFT_PYTHON to a Python with matplotlib and h5py.", words[0],
                     std::strerror(error));
  }
  int status = 0;
  if (waitpid(child, &status, 0) != child || !WIFEXITED(status))
    throw RunError("the plotting script was killed.");
  return WEXITSTATUS(status) <= 2 ? static_cast<Status>(WEXITSTATUS(status)) : Status::failed;
}

}  // namespace weft
