#pragma once

#include <filesystem>

namespace weft::inline base {

/// Where Weft keeps what it can make again: in WEFT_CACHE, or else the user's cache. Empty if there is
/// neither.
std::filesystem::path cache_folder();

/// A new folder that is removed with all it holds.
class TemporaryFolder {
 public:
  /// Throws a `RunError` if none can be made. An empty `parent` is the system's temporary folder.
  explicit TemporaryFolder(const std::filesystem::path& parent = {});
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace weft::inline base
