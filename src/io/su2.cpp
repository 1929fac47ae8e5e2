#include "io/su2.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "base/comm.hpp"
#include "base/file.hpp"
#include "base/log.hpp"
#include "base/warnings.hpp"
#include "io/element_type.hpp"
#include "io/scanner.hpp"

namespace weft::io {
namespace {

std::optional<Shape> shape_of_vtk_type(int type) {
  switch (type) {
    case 3: return Shape::segment;
    case 5: return Shape::triangle;
    case 9: return Shape::quadrilateral;
    case 10: return Shape::tetrahedron;
    case 12: return Shape::hexahedron;
    case 13: return Shape::prism;
    case 14: return Shape::pyramid;
    default: return std::nullopt;
  }
}

class Su2Reader {
 public:
  Su2Reader(const std::string& file, std::string_view text) : in_(file, text) {
    require_plain_text(file, text);
    mesh_.name = file;
    mesh_.labels.emplace_back();  // that of the cells, which are in no group
  }

  mesh::MeshSlice read() && {
    // The sections may come in any order, but the dimension says how to read the others.
    mesh_.dimension = find_dimension(in_);
    while (!at_end(in_)) read_section(keyword(in_));
    for (const std::string_view section : {"NELEM", "NPOIN", "NMARK"}) {
      if (!sections_.contains(section)) in_.fail_cut_short(fmt::format("the section {}=", section));
    }
    if (cells_ == 0) throw InputError("{}: the mesh has no cells. Export the volume mesh too.", mesh_.name);
    if (highest_vertex_ >= std::ssize(mesh_.points)) {
      in_.fail_at(highest_vertex_position_, "point {} is not defined: the {} points are numbered from 0. {}",
                  highest_vertex_, mesh_.points.size(), "Export the file again.");
    }
    for (mesh::Block<GlobalIndex>& block : mesh_.blocks) swap_vtk_order(block.shape, block.vertices);
    return std::move(mesh_);
  }

 private:
  /// Skips white space and comments, and says whether that was all.
  static bool at_end(Scanner& in) {
    while (!in.at_end() && in.rest().starts_with('%')) in.rest_of_line();
    return in.rest().empty();
  }

  /// Takes "KEYWORD=" from the start of a line. Empty if the line has none.
  static std::string_view keyword(Scanner& in) {
    const std::string_view rest = in.rest();
    const std::size_t end = rest.find_first_of("=%\n");
    if (end == std::string_view::npos || rest[end] != '=') return {};
    in.skip(end + 1);
    return trimmed(rest.substr(0, end));
  }

  static int find_dimension(Scanner in) {
    for (; !at_end(in); in.rest_of_line()) {
      if (keyword(in) != "NDIME") continue;
      const int dimension = in.number<int>("the dimension");
      if (dimension != 2 && dimension != 3) in.fail("the dimension is {}. Use a 2D or 3D mesh.", dimension);
      return dimension;
    }
    throw InputError(
        "{}: there is no line NDIME=. The file is cut short or not an SU2 mesh: export it again.", in.file());
  }

  void read_section(std::string_view name) {
    const bool wanted = name == "NELEM" || name == "NPOIN" || name == "NMARK";
    if ((name == "NZONE" && in_.number<int>("the count of zones") > 1) ||
        (wanted && !sections_.insert(name).second)) {
      in_.fail("the file has several zones, and Weft reads one. Save each zone in a file of its own.");
    }
    if (name == "MARKER_TAG") in_.fail("there are more markers than NMARK= announces. Correct the count.");
    if (name.empty() && !in_foreign_section_)
      in_.fail_expecting("a keyword, as the rows announced are over,");
    if (!name.empty()) in_foreign_section_ = !wanted;

    if (name == "NELEM") {
      cells_ = read_count("elements", 4);
      for (Index cell = 0; cell < cells_; ++cell) read_element(mesh_.dimension, cell, 0);
    } else if (name == "NPOIN") {
      read_points();
    } else if (name == "NMARK") {
      for (Index left = read_count("markers", 4); left > 0; --left) read_marker();
    } else if (name == "AOA_OFFSET" || name == "AOS_OFFSET") {
      if (const auto offset = in_.number<double>("an angle"); offset != 0)
        warn("angle_offset",
             "{} has {}= {:g}, which SU2 adds to the angle of the flow, and Weft does not. Add it in the "
             "case, and remove that line.",
             mesh_.name, name, offset);
      in_.rest_of_line();
    } else {
      in_.rest_of_line();  // Deformation boxes, periodic transforms and the like.
    }
  }

  Index read_count(const char* things, std::size_t values_each) {
    const auto count = in_.number<std::uint64_t>("a count");
    in_.require_room(count, 2 * values_each, things);
    in_.rest_of_line();
    return checked_count(count, things);
  }

  void begin_row(std::string_view what) {
    if (at_end(in_)) in_.fail_cut_short(what);
  }

  void continue_row(std::string_view what) {
    if (!in_.at_line_end()) return;
    if (in_.rest().empty()) in_.fail_cut_short(what);
    in_.fail("the line ends where {} should be. Correct it, or export the file again.", what);
  }

  /// Passes over the index that a row may end with. The format has no closing word, so only the line end
  /// shows that the last number of a file is whole.
  void end_row() {
    if (in_.rest().empty())
      notice("{} has no line end after its last number. If it was cut short there, that number is wrong.",
             mesh_.name);
    in_.rest_of_line();
  }

  void read_points() {
    mesh_.points.assign(read_count("points", 2), Point{});
    for (Point& point : mesh_.points) {
      begin_row("a point");
      for (int axis = 0; axis < mesh_.dimension; ++axis) {
        continue_row("a coordinate");
        point[axis] = in_.coordinate();
      }
      end_row();
    }
  }

  void read_element(int dimension, GlobalIndex number, Index label) {
    begin_row("an element");
    const int type = in_.number<int>("an element type");
    const std::optional<Shape> shape = shape_of_vtk_type(type);
    if (!shape || dimension_of(*shape) != dimension) {
      constexpr std::array known{"3", "5 or 9", "10, 12, 13 or 14"};
      in_.fail("element type {} is not that of a {} in a {}D mesh. Use type {}.", type,
               dimension == mesh_.dimension ? "cell" : "facet", mesh_.dimension, known[dimension - 1]);
    }
    mesh::Block<GlobalIndex>& block = mesh_.blocks[*shape];
    for (int k = 0; k < block.corners(); ++k) {
      continue_row("a point number");
      const GlobalIndex vertex = in_.number<std::uint32_t>("a point number");
      if (vertex > highest_vertex_) {
        highest_vertex_ = vertex;
        highest_vertex_position_ = in_.position();
      }
      block.vertices.push_back(vertex);
    }
    block.numbers.push_back(number);
    block.labels.push_back(label);
    end_row();
  }

  void expect(std::string_view name) {
    begin_row(name);
    const std::size_t position = in_.position();
    if (keyword(in_) != name) {
      in_.fail_at(position, "expected {}=. The file is cut short or a count is wrong: export it again.",
                  name);
    }
  }

  void read_marker() {
    expect("MARKER_TAG");
    const std::size_t position = in_.position();
    const std::string_view name = in_.rest_of_line();
    in_.require_utf8(name, position);
    expect("MARKER_ELEMS");
    if (name.empty()) in_.fail_at(position, "the marker has no name. Give it one.");
    if (name == "SEND_RECEIVE") in_.fail_at(position, "the mesh is one part of several. Export it whole.");
    const Index count = read_count("elements", 3);
    if (count == 0) return;

    const auto [marker, is_new] = markers_.try_emplace(name, count_of(mesh_.labels));
    if (is_new) {
      mesh_.labels.push_back({.groups = {count_of(mesh_.groups)}});
      mesh_.groups.push_back({mesh_.dimension - 1, std::nullopt, std::string(name)});
    }
    for (Index i = 0; i < count; ++i) read_element(mesh_.dimension - 1, facets_++, marker->second);
  }

  Scanner in_;
  mesh::MeshSlice mesh_;
  std::set<std::string_view> sections_;
  bool in_foreign_section_ = true;
  std::map<std::string_view, Index> markers_;  ///< their labels
  Index cells_ = 0;
  GlobalIndex facets_ = 0;
  GlobalIndex highest_vertex_ = -1;
  std::size_t highest_vertex_position_ = 0;
};

}  // namespace

mesh::MeshSlice read_su2(const std::filesystem::path& file) {
  const Array<char> text = read_file(file);
  return Su2Reader(file.string(), {text.data(), text.size()}).read();
}

}  // namespace weft::io
