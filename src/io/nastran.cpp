#include "io/nastran.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "base/file.hpp"
#include "base/point.hpp"
#include "io/deck.hpp"
#include "io/mesh_builder.hpp"

namespace weft::io {
namespace {

/// The cards of the bulk data, with their continuations joined, in fields of any of the three widths.
class BulkCards {
 public:
  explicit BulkCards(Deck& deck) : deck_(deck) {}

  bool next() {
    std::string_view line = without_comment(deck_.take());
    for (; starts_with_word(line, "include"); line = without_comment(deck_.take())) include(line);
    if (line.empty()) return false;
    fields_.clear();
    expanded_.clear();
    name = lower_case(add_fields(line));
    if (name.ends_with('*')) name.pop_back();
    while (is_continuation(deck_.peek())) add_fields(without_comment(deck_.take()));
    return true;
  }

  /// From 0, after the name. Those past the end are blank.
  std::string_view operator[](std::size_t field) const {
    return field < fields_.size() ? fields_[field] : "";
  }
  std::uint64_t whole(std::size_t field, std::string_view what) const {
    return (*this)[field].empty() ? 0 : deck_.whole(fields_[field], what);
  }
  Point point(std::size_t first) const {
    return {deck_.real((*this)[first]), deck_.real((*this)[first + 1]), deck_.real((*this)[first + 2])};
  }

  std::string name;  ///< in lower case

 private:
  static std::string_view without_comment(std::string_view line) { return line.substr(0, line.find('$')); }
  static bool starts_with_word(std::string_view line, std::string_view word) {
    return lower_case(trimmed(line).substr(0, word.size())) == word;
  }
  static bool is_continuation(std::string_view line) {
    return !line.empty() && (line.find_first_of("+*,\t") == 0 || line.starts_with("        ")) &&
           !starts_with_word(line, "include");
  }

  void include(std::string_view line) {
    std::string file(trimmed(trimmed(line).substr(std::string_view("include").size())));
    const bool is_quoted = file.starts_with('\'') || file.starts_with('"');
    while (is_quoted && (file.size() == 1 || file.back() != file.front()) && !deck_.peek().empty())
      file += trimmed(deck_.take());
    deck_.include(is_quoted ? file.substr(1, file.size() - 2) : file);
  }

  /// A line has eight fields, or four large ones, between two that name it and its continuation. Returns the
  /// first.
  std::string_view add_fields(std::string_view line) {
    const bool is_free = line.substr(0, 72).find(',') != std::string_view::npos;
    if (!is_free && line.find('\t') != std::string_view::npos) {
      std::string& text = expanded_.emplace_back();
      for (const char letter : line)
        text.append(letter == '\t' ? 8 - text.size() % 8 : 1, letter == '\t' ? ' ' : letter);
      line = text;
    }
    if (is_free) split_at_commas(line, free_);
    const std::string_view head = is_free ? free_[0] : trimmed(line.substr(0, 8));
    const std::size_t count = head.find('*') != std::string_view::npos ? 4 : 8;
    if (is_free) {
      // Some writers put a whole card on one line, and no mark in its tenth field.
      const bool has_mark = free_.size() == count + 2 && free_.back().find_first_of("0123456789") != 0;
      free_.resize(has_mark ? count + 1 : std::max(free_.size(), count + 1));
      fields_.insert(fields_.end(), free_.begin() + 1, free_.end());
      return head;
    }
    for (std::size_t at = 8; at < 72; at += 64 / count)
      fields_.push_back(trimmed(line.substr(std::min(at, line.size()), 64 / count)));
    return head;
  }

  Deck& deck_;
  std::vector<std::string_view> fields_, free_;
  std::deque<std::string> expanded_;  ///< the card's lines that had tabs
};

struct BulkElement {
  Shape shape;
  int nodes;  ///< at most
  bool is_axisymmetric = false;
};

const std::map<std::string_view, BulkElement> bulk_elements{{"cbar", {Shape::segment, 2}},
                                                            {"cbeam", {Shape::segment, 2}},
                                                            {"crod", {Shape::segment, 2}},
                                                            {"ctria3", {Shape::triangle, 3}},
                                                            {"ctriar", {Shape::triangle, 3}},
                                                            {"ctria6", {Shape::triangle, 6}},
                                                            {"cplstn3", {Shape::triangle, 3}},
                                                            {"cplstn6", {Shape::triangle, 6}},
                                                            {"cplsts3", {Shape::triangle, 3}},
                                                            {"cplsts6", {Shape::triangle, 6}},
                                                            {"ctrax3", {Shape::triangle, 3, true}},
                                                            {"ctrax6", {Shape::triangle, 6, true}},
                                                            {"ctriax", {Shape::triangle, 6, true}},
                                                            {"ctriax6", {Shape::triangle, 6, true}},
                                                            {"cquad4", {Shape::quadrilateral, 4}},
                                                            {"cquadr", {Shape::quadrilateral, 4}},
                                                            {"cquad8", {Shape::quadrilateral, 8}},
                                                            {"cquad", {Shape::quadrilateral, 9}},
                                                            {"cplstn4", {Shape::quadrilateral, 4}},
                                                            {"cplstn8", {Shape::quadrilateral, 8}},
                                                            {"cplsts4", {Shape::quadrilateral, 4}},
                                                            {"cplsts8", {Shape::quadrilateral, 8}},
                                                            {"cquadx", {Shape::quadrilateral, 9, true}},
                                                            {"cquadx4", {Shape::quadrilateral, 4, true}},
                                                            {"cquadx8", {Shape::quadrilateral, 8, true}},
                                                            {"ctetra", {Shape::tetrahedron, 10}},
                                                            {"cpenta", {Shape::prism, 15}},
                                                            {"chexa", {Shape::hexahedron, 20}},
                                                            {"cpyram", {Shape::pyramid, 13}},
                                                            {"cpyra", {Shape::pyramid, 13}}};

class NastranReader {
 public:
  explicit NastranReader(const std::filesystem::path& file)
      : file_(file.string()), deck_(file, "$"), card_(deck_), builder_(file_) {}

  // What comes before BEGIN BULK is read as cards too, since a file may lack that line.
  mesh::MeshSlice read() && {
    bool has_begun = false;
    while (card_.next() && !card_.name.starts_with("enddata")) {
      if (!card_.name.starts_with("begin")) {
        read_card();
        continue;
      }
      if (std::exchange(has_begun, true))
        deck_.fail("the file has several sections of bulk data, and Weft reads one. Export each on its own.");
      unused_.clear();
    }
    if (has_begun && !card_.name.starts_with("enddata"))
      deck_.fail("there is no ENDDATA, so the file is cut short. Copy or export it again.");
    mesh::MeshSlice mesh = build();
    for (const std::string& name : unused_) deck_.skip_card(name);
    deck_.notice_unused();
    return mesh;
  }

 private:
  /// A coordinate system, by its origin, a point on its z axis and one in its xz plane.
  struct Frame {
    char kind;  ///< r, c or s: rectangular, cylindrical or spherical
    std::uint64_t parent;
    std::array<Point, 3> points;
  };
  struct Element {
    Index kind;
    std::uint64_t property;
  };

  void read_card() {
    const std::string& name = card_.name;
    if (name == "grid") {
      node_numbers_.push_back(deck_.whole(card_[0], "a node number"));
      node_frames_.push_back(card_[1].empty() ? std::nullopt
                                              : std::optional(card_.whole(1, "a coordinate system")));
      points_.push_back(card_.point(2));
    } else if (const auto type = bulk_elements.find(name); type != bulk_elements.end()) {
      read_element(type->second);
    } else if (name == "cord2r" || name == "cord2c" || name == "cord2s") {
      frames_[card_.whole(0, "a number")] = {name.back(),
                                             card_.whole(1, "a coordinate system"),
                                             {card_.point(2), card_.point(5), card_.point(8)}};
    } else if (name == "grdset") {
      default_frame_ = card_.whole(1, "a coordinate system");
    } else if (name.starts_with('=')) {
      deck_.fail("this line repeats a card, which Weft does not follow. Export the cards one by one.");
    } else {
      unused_.insert(name);
    }
  }

  void read_element(const BulkElement& type) {
    const bool is_interleaved = card_.name == "ctriax6";
    int nodes = type.nodes;
    while (nodes > corners_of(type.shape) && card_[1 + nodes].empty()) --nodes;
    if (nodes > corners_of(type.shape) || is_interleaved)
      nodes = type.shape == Shape::quadrilateral ? std::max(nodes, 8) : type.nodes;
    ElementKind kind{type.shape, is_interleaved ? nodes_from("0 01 1 12 2 02")
                                                : node_order(NodeConvention::exodus, type.shape)};
    kind.order.size = nodes;
    const auto known = std::ranges::find(kinds_, kind) - kinds_.begin();
    if (known == std::ssize(kinds_)) kinds_.push_back(kind);
    element_numbers_.push_back(deck_.whole(card_[0], "an element number"));
    elements_.push_back({static_cast<Index>(known), card_.whole(1, "a property number")});
    for (int k = 0; k < nodes; ++k) element_nodes_.push_back(card_.whole(2 + k, "a node number"));
    is_axisymmetric_ |= type.is_axisymmetric;
  }

  /// Angles are in degrees.
  Point in_basic_frame(Point point, std::uint64_t number, int depth = 0) {
    if (number == 0) return point;
    const auto found = frames_.find(number);
    if (found == frames_.end() || depth > 100)
      throw InputError(
          "{}: the coordinate system {} is not defined by a CORD2R, CORD2C or CORD2S. Export the nodes in "
          "the basic one.",
          file_, number);
    Frame& frame = found->second;
    if (frame.parent != 0) {
      for (Point& own : frame.points) own = in_basic_frame(own, frame.parent, depth + 1);
      frame.parent = 0;
    }
    const auto [r, theta, phi] =
        Point{point[0], point[1] * std::numbers::pi / 180, point[2] * std::numbers::pi / 180};
    if (frame.kind == 'c') point = {r * std::cos(theta), r * std::sin(theta), point[2]};
    if (frame.kind == 's')
      point = r * Point{std::sin(theta) * std::cos(phi), std::sin(theta) * std::sin(phi), std::cos(theta)};
    const auto unit = [](const Point& vector) { return 1 / length(vector) * vector; };
    const Point z = unit(frame.points[1] - frame.points[0]);
    const Point y = unit(cross(z, frame.points[2] - frame.points[0]));
    return frame.points[0] + point[0] * cross(y, z) + point[1] * y + point[2] * z;
  }

  mesh::MeshSlice build() {
    for (std::size_t i = 0; i < points_.size(); ++i)
      builder_.add_point(in_basic_frame(points_[i], node_frames_[i].value_or(default_frame_)));
    const NodeNumbering numbering = builder_.numbering_of(node_numbers_, "nodes");
    builder_.numbering_of(element_numbers_, "elements");
    std::map<std::uint64_t, Array<Index>> of_property;
    std::span<const std::uint64_t> nodes = element_nodes_;
    for (std::size_t i = 0; i < elements_.size(); ++i) {
      const ElementKind& kind = kinds_[elements_[i].kind];
      const auto number = static_cast<GlobalIndex>(element_numbers_[i]);
      of_property[elements_[i].property].push_back(builder_.add_element(
          kind, builder_.nodes_numbered(numbering, nodes.first(kind.order.size), number), number));
      nodes = nodes.subspan(kind.order.size);
    }
    of_property.erase(0);
    for (auto& [property, elements] : of_property)
      builder_.add_set({"", static_cast<std::int64_t>(property), std::move(elements)});
    mesh::MeshSlice mesh = std::move(builder_).finish();
    mesh.axisymmetric = is_axisymmetric_ && mesh.dimension == 2;
    return mesh;
  }

  std::string file_;
  Deck deck_;
  BulkCards card_;
  MeshBuilder builder_;
  Array<std::uint64_t> node_numbers_, element_numbers_, element_nodes_;
  Array<Point> points_;
  std::vector<std::optional<std::uint64_t>> node_frames_;
  std::map<std::uint64_t, Frame> frames_;
  std::uint64_t default_frame_ = 0;
  std::vector<ElementKind> kinds_;
  Array<Element> elements_;
  std::set<std::string> unused_;
  bool is_axisymmetric_ = false;
};

}  // namespace

mesh::MeshSlice read_nastran(const std::filesystem::path& file) { return NastranReader(file).read(); }

}  // namespace weft::io
