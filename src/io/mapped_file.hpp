#pragma once

#include <filesystem>
#include <string_view>

namespace weft::io {

/// A whole file's bytes, where the system's cache has them. For a long text, a copy would take a third of the
/// time that parsing does.
class MappedFile {
 public:
  /// Throws an `InputError` with the system's reason if it cannot be read.
  explicit MappedFile(const std::filesystem::path& path);
  ~MappedFile();
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;

  std::string_view text() const { return {static_cast<const char*>(memory_), size_}; }

 private:
  void* memory_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace weft::io
