#pragma once

#include <filesystem>
#include <pugixml.hpp>
#include <string>

#include "base/array.hpp"
#include "base/error.hpp"

namespace weft::io {

/// One of VTK's XML files, whose arrays may be text, base64 or appended bytes, and may be compressed.
class VtkDocument {
 public:
  explicit VtkDocument(const std::filesystem::path& path);

  pugi::xml_node root() const { return xml_.child("VTKFile"); }

  /// All numbers of a `DataArray`. `T` is double or GlobalIndex.
  template <class T>
  Array<T> values(pugi::xml_node array) const;

  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) const {
    throw InputError("{}: {}", name_, fmt::format(format, std::forward<Args>(args)...));
  }

 private:
  class Stream;

  Array<char> bytes_of(pugi::xml_node array) const;
  Array<char> decompressed(Stream& in) const;
  std::uint64_t take_size(Stream& in) const;

  std::string name_;
  Array<char> text_;
  pugi::xml_document xml_;
  std::string_view appended_;
  bool is_swapped_ = false;
};

}  // namespace weft::io
