#include "io/write_grid.hpp"

#include <fmt/format.h>

#include <pugixml.hpp>
#include <sstream>

namespace weft::io {
namespace {

pugi::xml_node add(pugi::xml_node parent, const char* tag,
                   std::initializer_list<std::pair<const char*, std::string>> attributes) {
  pugi::xml_node node = parent.append_child(tag);
  for (const auto& [name, value] : attributes) node.append_attribute(name) = value.c_str();
  return node;
}

void add_data(pugi::xml_node parent, const DataItem& item) {
  const std::string dimensions =
      item.width == 1 ? fmt::to_string(item.rows) : fmt::format("{} {}", item.rows, item.width);
  add(parent, "DataItem",
      {{"Dimensions", dimensions},
       {"DataType", item.integer ? "Int" : "Float"},
       {"Precision", fmt::to_string(item.bytes)},
       {"Format", "HDF"}})
      .text() = fmt::format("{}:{}", item.file, item.dataset).c_str();
}

void add_grid(pugi::xml_node parent, const Grid& grid) {
  const pugi::xml_node node = add(parent, "Grid", {{"Name", "mesh"}, {"GridType", "Uniform"}});
  if (grid.time) add(node, "Time", {{"Value", fmt::to_string(*grid.time)}});
  add_data(add(node, "Topology",
               {{"TopologyType", grid.topology_type}, {"NumberOfElements", fmt::to_string(grid.cells)}}),
           grid.topology);
  add_data(add(node, "Geometry", {{"GeometryType", grid.geometry.width == 2 ? "XY" : "XYZ"}}), grid.geometry);
  for (const Attribute& field : grid.attributes) {
    add_data(add(node, "Attribute",
                 {{"Name", field.name},
                  {"AttributeType", field.data.width == 1   ? "Scalar"
                                    : field.data.width == 9 ? "Tensor"
                                                            : "Vector"},
                  {"Center", field.on_cells ? "Cell" : "Node"}}),
             field.data);
  }
}

}  // namespace

std::string xdmf_text(const Grid& grid) {
  pugi::xml_document document;
  add_grid(add(add(document, "Xdmf", {{"Version", "3.0"}}), "Domain", {}), grid);
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

std::string series_entry(const Grid& grid) {
  constexpr unsigned depth = 3;
  pugi::xml_document document;
  add_grid(document, grid);
  std::ostringstream text;
  document.first_child().print(text, "  ", pugi::format_default, pugi::encoding_utf8, depth);
  return text.str();
}

}  // namespace weft::io
