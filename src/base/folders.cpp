#include "base/folders.hpp"

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "base/error.hpp"

namespace weft::inline base {

std::filesystem::path cache_folder() {
  for (const auto& [variable, below] :
       {std::pair{"WEFT_CACHE", ""}, {"XDG_CACHE_HOME", "weft"}, {"HOME", ".cache/weft"}}) {
    if (const char* folder = std::getenv(variable); folder != nullptr && *folder != 0)
      return std::filesystem::path(folder) / below;
  }
  return {};
}

TemporaryFolder::TemporaryFolder(const std::filesystem::path& parent) {
  const std::filesystem::path place =
      absolute(parent.empty() ? std::filesystem::temp_directory_path() : parent);
  std::string name = place / "weft-XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    throw RunError("{}: no folder can be made here: {}.", place.string(), std::strerror(errno));
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

}  // namespace weft::inline base
