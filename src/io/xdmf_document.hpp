#pragma once

#include <cstddef>
#include <filesystem>
#include <pugixml.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/array.hpp"
#include "base/error.hpp"

namespace weft::io {

using XmlNode = pugi::xml_node;

/// The XML of an XDMF file, seen with its includes and references followed.
class XdmfDocument {
 public:
  explicit XdmfDocument(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }

  std::vector<XmlNode> children(XmlNode parent, std::string_view name) const;
  /// The first such child; null if there is none.
  XmlNode find(XmlNode parent, std::string_view name) const;
  /// The first such child, which must exist.
  XmlNode child(XmlNode parent, std::string_view name) const;

  /// The grids of the domain; there is at least one. Of a time series, the first step.
  std::vector<XmlNode> first_grids() const;
  /// The grids of the domain, with every step of a time series.
  std::vector<XmlNode> all_grids() const;

  /// The text with the entities that the document declares in place of their names, as PETSc names its file.
  std::string expanded(std::string_view text) const;

  std::size_t line_of(XmlNode node) const { return line_at(node.offset_debug()); }

  template <class... Args>
  [[noreturn]] void fail(XmlNode node, fmt::format_string<Args...> format, Args&&... args) const {
    throw InputError("{}:{}: {}", path_.string(), line_of(node),
                     fmt::format(format, std::forward<Args>(args)...));
  }

 private:
  std::size_t line_at(std::ptrdiff_t offset) const;
  std::vector<XmlNode> select(XmlNode from, std::string_view xpath) const;
  std::vector<XmlNode> included(XmlNode include) const;
  XmlNode referent(XmlNode node) const;
  std::vector<XmlNode> top_grids() const;
  std::vector<XmlNode> members(XmlNode collection) const;
  XmlNode first_member(XmlNode grid) const;

  std::filesystem::path path_;
  Array<char> text_;
  pugi::xml_document xml_;
};

/// An attribute's value in lower case, since writers differ; `fallback` if it is absent.
std::string keyword(XmlNode node, const char* attribute, std::string_view fallback = {});

}  // namespace weft::io
