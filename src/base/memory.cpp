#include "base/memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>

#include "base/cores.hpp"

namespace weft::inline base {

// A line is "NUMBER:CONTROLLERS:PATH", with no controllers in version 2. A container may see only the top of
// the path's folders.
double control_group_limit(const std::filesystem::path& membership, const std::filesystem::path& mounts) {
  double limit = std::numeric_limits<double>::infinity();
  std::ifstream groups(membership);
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find(",memory,") == std::string::npos) continue;
    std::filesystem::path folder = mounts / controllers;
    for (const std::filesystem::path& part : std::filesystem::path("." + path)) {
      folder /= part;
      if (double bytes = 0;
          std::ifstream(folder / (controllers.empty() ? "memory.max" : "memory.limit_in_bytes")) >> bytes)
        limit = std::min(limit, bytes);
    }
  }
  return limit;
}

double usable_memory_mb(const Comm& comm) {
  const Node node(comm);
  rlimit space{};
  getrlimit(RLIMIT_AS, &space);
  const double physical =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  const double bytes =
      std::min({physical, control_group_limit(), node.comm().sum(static_cast<double>(space.rlim_cur))});
  return comm.sum(node.comm().is_root() ? bytes : 0) / (1 << 20);
}

}  // namespace weft::inline base
