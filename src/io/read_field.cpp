#include "io/read_field.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "io/gmsh.hpp"
#include "io/text.hpp"
#include "io/vtu.hpp"
#include "io/xdmf_array.hpp"
#include "io/xdmf_geometry.hpp"
#include "io/xdmf_topology.hpp"

namespace weft::io {
namespace {

bool is_xdmf_file(const std::filesystem::path& file) {
  const std::string extension = lower_case(file.extension().string());
  return extension == ".xdmf" || extension == ".xmf";
}

struct FoundField {
  XmlNode grid, node;
};

FoundField find_attribute(const XdmfDocument& document, const std::string& name) {
  std::set<std::string> others;
  for (std::vector<XmlNode> grids = document.all_grids(); !grids.empty(); grids.pop_back()) {
    for (const XmlNode attribute : document.children(grids.back(), "Attribute")) {
      const std::string_view found = attribute.attribute("Name").value();
      if (found == name) return {grids.back(), attribute};
      others.insert(excerpt(found));
    }
  }
  if (others.empty()) others.insert("none");
  throw InputError("{}: there is no field \"{}\". It has: {}.", document.path().string(), name,
                   fmt::join(others, ", "));
}

/// Sets the components and the values of a field that has so many `rows`, which are its vertices or its
/// cells.
void read_values(const Comm& comm, const XdmfDocument& document, XmlNode attribute, GlobalIndex rows,
                 int least_components, mesh::FieldSlice& field) {
  const XmlNode item = document.child(attribute, "DataItem");
  const GlobalIndex size = XdmfArray(comm, document, item).size();
  if (size == 0 || rows == 0 || size % rows != 0 || size / rows < least_components || size / rows > 3) {
    document.fail(item, "the field \"{}\" has {} numbers for {} {}. Use {}a vector of 2 or 3 components.",
                  excerpt(attribute.attribute("Name").value()), size, rows,
                  field.on_cells ? "cells" : "vertices", least_components == 1 ? "a scalar, or " : "");
  }
  field.components = static_cast<int>(size / rows);
  field.values = read_vectors(comm, document, item, field.components).points;
}

mesh::FieldSlice read_xdmf_field(const Comm& comm, const std::filesystem::path& file,
                                 const std::string& name) {
  const XdmfDocument document(file);
  const auto [grid, attribute] = find_attribute(document, name);
  const std::string centre = keyword(attribute, "Center", "node");
  if (centre != "node" && centre != "cell")
    document.fail(
        attribute,
        "the field \"{}\" is given neither at the vertices nor on the cells. Interpolate it to one of them.",
        name);
  PointShare vertices = read_geometry(comm, document, document.child(grid, "Geometry"));
  XdmfElements elements = read_topology(comm, document, document.child(grid, "Topology"), vertices.total);
  mesh::FieldSlice field{
      {file.string(), elements.dimension, {}, {}, std::move(vertices.points), std::move(elements.blocks)},
      centre == "cell",
      1,
      {}};
  field.mesh.second_order = std::move(elements.second_order);
  read_values(comm, document, attribute, field.on_cells ? elements.total : vertices.total, 1, field);
  return field;
}

}  // namespace

VectorFieldSlice read_vector_field(const Comm& comm, const std::filesystem::path& file,
                                   const std::string& name) {
  if (!is_xdmf_file(file)) return {};
  const XdmfDocument document(file);
  const auto [grid, attribute] = find_attribute(document, name);
  if (keyword(attribute, "Center", "node") != "node") return {};
  PointShare vertices = read_geometry(comm, document, document.child(grid, "Geometry"));
  mesh::FieldSlice field;
  read_values(comm, document, attribute, vertices.total, 2, field);
  return {std::move(vertices.points), std::move(field.values)};
}

mesh::FieldSlice read_field(const Comm& comm, const std::filesystem::path& file, const std::string& name) {
  if (is_xdmf_file(file)) return read_xdmf_field(comm, file, name);
  const std::string extension = lower_case(file.extension().string());
  if (!extension.starts_with(".msh") && extension != ".vtu") {
    throw InputError(
        "{}: Weft reads fields from .xdmf, .vtu and .msh files. {}.", file.string(),
        extension == ".csv" ? "For a table, give \"of\" and \"column\"" : "Convert this one with meshio");
  }
  mesh::FieldSlice field;
  if (comm.is_root()) field = extension == ".vtu" ? read_vtu_field(file, name) : read_gmsh_field(file, name);
  field.mesh.name = file.string();
  field.mesh.dimension = comm.max(field.mesh.dimension);
  field.on_cells = comm.any(field.on_cells);
  field.components = comm.max(field.components);
  return field;
}

}  // namespace weft::io
