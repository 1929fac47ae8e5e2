#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "base/array.hpp"

namespace weft::inline base {

/// Owns a file descriptor, or the -1 of a failed `open`.
class Descriptor {
 public:
  Descriptor() = default;
  /// As `open` with these flags. A new file gets the usual permissions.
  Descriptor(const std::filesystem::path& path, int flags);
  ~Descriptor();
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }

  int number() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

/// A whole file's bytes. Throws an `InputError` with the system's reason if it cannot be read.
Array<char> read_file(const std::filesystem::path& path);

/// Creates or replaces a file. Throws a `RunError` unless every byte was written.
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// Overwrites part of a file, while others may be writing other parts.
void write_at(const std::filesystem::path& path, GlobalIndex place, std::span<const std::byte> bytes);

}  // namespace weft::inline base
