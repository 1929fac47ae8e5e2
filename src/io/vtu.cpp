#include "io/vtu.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/log.hpp"
#include "base/text.hpp"
#include "io/mesh_builder.hpp"
#include "io/tag_names.hpp"
#include "io/text.hpp"
#include "io/vtk_document.hpp"

namespace weft::io {
namespace {

/// Vertices and polylines.
bool is_ignored_vtk_type(GlobalIndex type) { return type <= 2 || type == 4; }

/// Of Lagrange cells, those whose nodes are not in the order of the quadratic ones are read by their corners.
std::optional<ElementKind> vtk_kind(GlobalIndex type, GlobalIndex nodes, bool& above_second_order) {
  const auto usual = [&](Shape shape) {
    return ElementKind::of(NodeConvention::vtk, shape, static_cast<int>(std::min<GlobalIndex>(nodes, 1000)));
  };
  const auto lagrange = [&](Shape shape, int quadratic) {
    if (nodes <= corners_of(shape) || nodes == quadratic) return usual(shape);
    above_second_order = true;
    return std::optional(ElementKind{shape, corners_then(shape, "")});
  };
  switch (type) {
    case 3:
    case 21: return usual(Shape::segment);
    case 5:
    case 22:
    case 34: return usual(Shape::triangle);
    case 9:
    case 23:
    case 28: return usual(Shape::quadrilateral);
    case 10:
    case 24: return usual(Shape::tetrahedron);
    case 12:
    case 25:
    case 29:
    case 33: return usual(Shape::hexahedron);
    case 13:
    case 26:
    case 32: return usual(Shape::prism);
    case 14:
    case 27: return usual(Shape::pyramid);
    case 7: return nodes > 4 ? std::nullopt : usual(nodes == 3 ? Shape::triangle : Shape::quadrilateral);
    case 8: return ElementKind{Shape::quadrilateral, nodes_from("0 1 3 2")};
    case 11: return ElementKind{Shape::hexahedron, nodes_from("0 1 3 2 4 5 7 6")};
    case 68: return lagrange(Shape::segment, 3);
    case 69: return lagrange(Shape::triangle, 6);
    case 70: return lagrange(Shape::quadrilateral, 9);
    case 71: return lagrange(Shape::tetrahedron, 10);
    case 72: return lagrange(Shape::hexahedron, 0);
    case 73: return lagrange(Shape::prism, 0);
    default: return {};
  }
}

pugi::xml_node array_called(pugi::xml_node holder, const std::string& name) {
  return holder.find_child_by_attribute("DataArray", "Name", name.c_str());
}

class VtuReader {
 public:
  explicit VtuReader(const std::filesystem::path& file)
      : name_(file.string()), document_(file), builder_(name_) {
    for (const pugi::xml_node piece : document_.root().child("UnstructuredGrid").children("Piece"))
      pieces_.push_back({piece});
    if (pieces_.empty())
      document_.fail(
          "this is no unstructured grid of VTK's in one file. In ParaView, merge its blocks and save it as "
          ".vtu.");
  }

  mesh::MeshSlice read() {
    for (Piece& piece : pieces_) {
      const Index first_point = builder_.point_count();
      read_points(piece);
      read_cells(piece, first_point);
    }
    if (tagged_.size() > most_tags) {
      notice("{}: the array of its cells has over {} values, so they are not taken for tags.", name_,
             most_tags);
      tagged_.clear();
    }
    for (auto& [tag, elements] : tagged_) builder_.add_set({"", tag, std::move(elements)});
    mesh::MeshSlice mesh = std::move(builder_).finish();
    mesh.above_second_order = above_second_order_;
    return mesh;
  }

  mesh::FieldSlice read_field(const std::string& name) {
    mesh::FieldSlice field{read(), !array_called(pieces_[0].node.child("PointData"), name), 1, {}};
    for (const Piece& piece : pieces_) {
      const pugi::xml_node array =
          array_called(piece.node.child(field.on_cells ? "CellData" : "PointData"), name);
      if (!array) {
        std::vector<std::string> others;
        for (const char* holder : {"PointData", "CellData"}) {
          for (const pugi::xml_node other : piece.node.child(holder).children("DataArray"))
            others.push_back(excerpt(other.attribute("Name").value()));
        }
        document_.fail("there is no field \"{}\". It has: {}.", name,
                       others.empty() ? "none" : listed(others));
      }
      const int width = field.components = array.attribute("NumberOfComponents").as_int(1);
      if (width < 1 || width > 3)
        document_.fail("the field \"{}\" must be a scalar, or a vector of 2 or 3 components.", name);
      const Array<double> all = rows_of<double>(array, width * (field.on_cells ? piece.cells : piece.points));
      for (std::size_t at = 0; at < all.size(); at += width)
        std::copy_n(&all[at], width, field.values.emplace_back(Point{}).begin());
    }
    return field;
  }

 private:
  struct Piece {
    pugi::xml_node node;
    std::size_t points = node.attribute("NumberOfPoints").as_uint();
    std::size_t cells = node.attribute("NumberOfCells").as_uint();
  };

  template <class T>
  Array<T> rows_of(pugi::xml_node array, std::size_t count) const {
    Array<T> all = count == 0 ? Array<T>() : document_.values<T>(array);
    if (all.size() != count)
      document_.fail("the array \"{}\" has {} numbers, and not {}. Copy or export the file again.",
                     excerpt(array.attribute("Name").value()), all.size(), count);
    return all;
  }

  void read_points(const Piece& piece) {
    const pugi::xml_node array = piece.node.child("Points").child("DataArray");
    const std::size_t width = array.attribute("NumberOfComponents").as_int() == 2 ? 2 : 3;
    const Array<double> all = rows_of<double>(array, width * piece.points);
    for (std::size_t at = 0; at < all.size(); at += width)
      builder_.add_point({all[at], all[at + 1], width == 3 ? all[at + 2] : 0});
  }

  Array<GlobalIndex> tags_of(const Piece& piece) const {
    std::multimap<int, pugi::xml_node> candidates;
    for (const pugi::xml_node array : piece.node.child("CellData").children("DataArray")) {
      const std::optional<int> rank = rank_of_name(lower_case(array.attribute("Name").value()));
      if (rank && std::string_view(array.attribute("type").value()).find("Int") != std::string_view::npos &&
          array.attribute("NumberOfComponents").as_int(1) == 1)
        candidates.emplace(*rank, array);
    }
    return candidates.empty() ? Array<GlobalIndex>()
                              : rows_of<GlobalIndex>(candidates.begin()->second, piece.cells);
  }

  // A cell's number is its place among those of all pieces, which is that of its value in a field.
  void read_cells(const Piece& piece, Index first_point) {
    if (piece.cells == 0) return;
    const pugi::xml_node cells = piece.node.child("Cells");
    const Array<GlobalIndex> types = rows_of<GlobalIndex>(array_called(cells, "types"), piece.cells);
    const Array<GlobalIndex> ends = rows_of<GlobalIndex>(array_called(cells, "offsets"), piece.cells);
    const Array<GlobalIndex> all = document_.values<GlobalIndex>(array_called(cells, "connectivity"));
    const Array<GlobalIndex> tags = tags_of(piece);
    const pugi::xml_node ghost_array = array_called(piece.node.child("CellData"), "vtkGhostType");
    const Array<GlobalIndex> ghosts =
        rows_of<GlobalIndex>(ghost_array, ghost_array.empty() ? 0 : piece.cells);

    std::optional<ElementKind> kind;
    std::pair<GlobalIndex, GlobalIndex> last{};
    std::set<GlobalIndex> seen_types;
    std::vector<Index> nodes;
    for (std::size_t i = 0; i < piece.cells; ++i, ++number_) {
      const GlobalIndex start = i == 0 ? 0 : ends[i - 1];
      if (ends[i] < start || ends[i] > std::ssize(all))
        document_.fail("the offsets of cell {} are damaged. Export the file again.", number_);
      if (is_ignored_vtk_type(types[i]) || (!ghosts.empty() && ghosts[i] % 2 == 1)) continue;
      const GlobalIndex count = ends[i] - start;
      const std::pair own(types[i], count);
      const bool is_new = std::exchange(last, own) != own;
      if (is_new) kind = vtk_kind(types[i], count, above_second_order_);
      if (!kind || count < kind->order.size)
        document_.fail(
            "cell {} has type {} and {} points. Use triangles, quadrilaterals, tetrahedra, prisms, hexahedra "
            "and pyramids.",
            number_, types[i], count);
      if (is_new && seen_types.insert(types[i]).second)
        builder_.expect_elements(kind->shape, std::ranges::count(types, types[i]));
      nodes.resize(kind->order.size);
      for (std::size_t k = 0; k < nodes.size(); ++k) {
        if (all[start + k] < 0 || std::cmp_greater_equal(all[start + k], piece.points))
          document_.fail("cell {} uses point {}, which is not defined. Export the file again.", number_,
                         all[start + k]);
        nodes[k] = first_point + static_cast<Index>(all[start + k]);
      }
      const Index element = builder_.add_element(*kind, nodes, number_);
      if (!tags.empty() && tagged_.size() <= most_tags) tagged_[tags[i]].push_back(element);
    }
  }

  std::string name_;
  VtkDocument document_;
  MeshBuilder builder_;
  std::vector<Piece> pieces_;
  std::map<GlobalIndex, Array<Index>> tagged_;
  GlobalIndex number_ = 0;
  bool above_second_order_ = false;
};

}  // namespace

mesh::MeshSlice read_vtu(const std::filesystem::path& file) { return VtuReader(file).read(); }

mesh::FieldSlice read_vtu_field(const std::filesystem::path& file, const std::string& name) {
  return VtuReader(file).read_field(name);
}

}  // namespace weft::io
