#include "cad/mesh_cache.hpp"

#include <map>

#include "base/error.hpp"
#include "base/folders.hpp"
#include "base/log.hpp"

namespace weft::cad {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t most_cached_bytes = 2'000'000'000;

fs::path place_of(std::size_t key) { return cache_folder() / "meshes" / fmt::format("{:016x}.msh", key); }

/// The newest stays, whatever its size. Another job may be removing the same files.
void forget_old_meshes(const fs::path& folder) {
  std::error_code gone;
  std::multimap<fs::file_time_type, fs::path, std::greater<>> by_age;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".msh") by_age.emplace(entry.last_write_time(gone), entry.path());
  }
  std::uintmax_t newer_bytes = 0;
  for (const auto& [time, file] : by_age) {
    const std::uintmax_t bytes = file_size(file, gone);
    if (gone) continue;
    if (newer_bytes > 0 && newer_bytes + bytes > most_cached_bytes) remove(file, gone);
    newer_bytes += bytes;
  }
}

}  // namespace

std::optional<fs::path> cached_mesh(std::size_t key) {
  std::error_code ignored;
  if (cache_folder().empty() || !is_regular_file(place_of(key), ignored)) return {};
  last_write_time(place_of(key), fs::file_time_type::clock::now(), ignored);
  return place_of(key);
}

void cache_mesh(std::size_t key, const fs::path& mesh) try {
  if (cache_folder().empty()) throw RunError("HOME is not set.");
  const fs::path folder = place_of(key).parent_path();
  create_directories(folder);
  const TemporaryFolder staging(folder);
  copy_file(mesh, staging.path() / "mesh");
  rename(staging.path() / "mesh", place_of(key));
  forget_old_meshes(folder);
} catch (const std::runtime_error& error) {
  notice("the mesh is not kept for the next run ({}). Set WEFT_CACHE to a folder that can be written.",
         error.what());
}

}  // namespace weft::cad
