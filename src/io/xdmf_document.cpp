#include "io/xdmf_document.hpp"

#include <algorithm>

#include "base/file.hpp"
#include "io/text.hpp"

namespace weft::io {
namespace {

/// A longer chain of references or collections is taken for a circle.
constexpr int longest_chain = 16;

/// Writers give the namespace of XInclude different prefixes.
bool is_include(XmlNode node) { return std::string_view(node.name()).ends_with(":include"); }

bool is_collection(XmlNode grid) {
  const std::string type = keyword(grid, "GridType");
  return type == "collection" || type == "tree";
}

/// Turns "xpointer(PATH)" or "element(/1/2)" into XPath.
std::string xpath_of(std::string_view pointer) {
  const std::size_t open = pointer.find('(');
  if (open == std::string_view::npos || !pointer.ends_with(')')) return {};
  std::string_view inside = pointer.substr(open + 1, pointer.size() - open - 2);
  if (!pointer.starts_with("element(")) return std::string(inside);

  std::string xpath;
  while (inside.starts_with('/')) {
    const std::string_view step = inside.substr(1, inside.find('/', 1) - 1);
    xpath += fmt::format("/*[{}]", step);
    inside.remove_prefix(1 + step.size());
  }
  return xpath;
}

}  // namespace

std::string keyword(XmlNode node, const char* attribute, std::string_view fallback) {
  const std::string_view value = trimmed(node.attribute(attribute).value());
  return lower_case(value.empty() ? fallback : value);
}

XdmfDocument::XdmfDocument(std::filesystem::path path) : path_(std::move(path)), text_(read_file(path_)) {
  require_plain_text(path_.string(), {text_.data(), text_.size()});
  const pugi::xml_parse_result result =
      xml_.load_buffer(text_.data(), text_.size(), pugi::parse_default, pugi::encoding_utf8);
  if (!result) {
    throw InputError("{}:{}: the XML is cut short or damaged ({}). Copy or export the file again.",
                     path_.string(), line_at(result.offset), lower_case(result.description()));
  }
}

std::string XdmfDocument::expanded(std::string_view text) const {
  std::string result(text);
  const std::string_view all(text_.data(), text_.size());
  const std::string_view prologue = all.substr(0, all.find("<Xdmf"));
  constexpr std::string_view mark = "<!ENTITY";
  for (std::size_t at = prologue.find(mark);
       at != std::string_view::npos && result.find('&') != std::string::npos;
       at = prologue.find(mark, at + 1)) {
    const std::size_t open = prologue.find_first_of("\"'", at);
    const std::size_t close = open == std::string_view::npos ? open : prologue.find(prologue[open], open + 1);
    if (close == std::string_view::npos) break;
    const std::string name =
        fmt::format("&{};", trimmed(prologue.substr(at + mark.size(), open - at - mark.size())));
    if (const std::size_t use = result.find(name); use != std::string::npos)
      result.replace(use, name.size(), prologue.substr(open + 1, close - open - 1));
  }
  return result;
}

std::size_t XdmfDocument::line_at(std::ptrdiff_t offset) const {
  return 1 + std::count(text_.begin(),
                        text_.begin() + std::clamp<std::ptrdiff_t>(offset, 0, std::ssize(text_)), '\n');
}

std::vector<XmlNode> XdmfDocument::select(XmlNode from, std::string_view xpath) const try {
  pugi::xpath_node_set found = from.select_nodes(std::string(xpath).c_str());
  found.sort();
  std::vector<XmlNode> nodes;
  for (const pugi::xpath_node& entry : found) nodes.push_back(entry.node());
  return nodes;
} catch (const pugi::xpath_exception&) {
  fail(from, "\"{}\" is not an XPath to an element. Correct it, or export the file again.", excerpt(xpath));
}

std::vector<XmlNode> XdmfDocument::included(XmlNode include) const {
  if (const std::string_view other = include.attribute("href").value(); !other.empty()) {
    fail(include, "another file, {}, is included. Name that file, or copy its text here.", excerpt(other));
  }
  return select(include, xpath_of(trimmed(include.attribute("xpointer").value())));
}

XmlNode XdmfDocument::referent(XmlNode node) const {
  for (int step = 0; step < longest_chain; ++step) {
    std::string_view xpath = node.attribute("Reference").value();
    if (xpath.empty()) return node;
    if (xpath == "XML") xpath = trimmed(node.child_value());
    const std::vector<XmlNode> found = select(node, xpath);
    if (found.empty())
      fail(node, "the reference \"{}\" leads nowhere. Export the file again.", excerpt(xpath));
    node = found.front();
  }
  fail(node, "the references run in a circle. Export the file again.");
}

std::vector<XmlNode> XdmfDocument::children(XmlNode parent, std::string_view name) const {
  std::vector<XmlNode> found;
  for (const XmlNode node : parent.children()) {
    for (const XmlNode candidate : is_include(node) ? included(node) : std::vector{node}) {
      if (candidate.name() == name) found.push_back(referent(candidate));
    }
  }
  return found;
}

XmlNode XdmfDocument::find(XmlNode parent, std::string_view name) const {
  const std::vector<XmlNode> found = children(parent, name);
  return found.empty() ? XmlNode() : found.front();
}

XmlNode XdmfDocument::child(XmlNode parent, std::string_view name) const {
  const XmlNode found = find(parent, name);
  if (!found) fail(parent, "<{}> has no <{}>. Export the file again.", excerpt(parent.name()), name);
  return found;
}

std::vector<XmlNode> XdmfDocument::top_grids() const {
  const XmlNode root = xml_.child("Xdmf");
  if (!root) fail(xml_.document_element(), "there is no <Xdmf> element. Convert the file with meshio.");
  const XmlNode domain = child(root, "Domain");
  std::vector<XmlNode> grids = children(domain, "Grid");
  if (grids.empty()) fail(domain, "there is no <Grid>. Export the file again.");
  return grids;
}

std::vector<XmlNode> XdmfDocument::members(XmlNode collection) const {
  std::vector<XmlNode> grids = children(collection, "Grid");
  if (grids.empty()) fail(collection, "the collection is empty. Export the file again.");
  if (grids.size() > 1 && keyword(collection, "CollectionType") != "temporal") {
    fail(collection, "the mesh is in {} pieces. Merge them into one grid.", grids.size());
  }
  return grids;
}

XmlNode XdmfDocument::first_member(XmlNode grid) const {
  for (int step = 0; step < longest_chain; ++step) {
    if (!is_collection(grid)) return grid;
    grid = members(grid).front();
  }
  fail(grid, "the collection holds itself. Export the file again.");
}

std::vector<XmlNode> XdmfDocument::first_grids() const {
  std::vector<XmlNode> grids = top_grids();
  for (XmlNode& grid : grids) grid = first_member(grid);
  return grids;
}

std::vector<XmlNode> XdmfDocument::all_grids() const {
  std::vector<XmlNode> grids;
  for (const XmlNode top : top_grids()) {
    for (const XmlNode step : is_collection(top) ? members(top) : std::vector{top}) {
      grids.push_back(first_member(step));
    }
  }
  return grids;
}

}  // namespace weft::io
