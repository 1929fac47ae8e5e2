#include "io/nastran.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <ranges>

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
    for (; is_include(line); line = without_comment(deck_.take())) include(line);
    if (line.empty()) return false;
    line_end_ = 0;
    if (!expanded_.empty()) expanded_.clear();
    const std::string_view head = add_fields(line);
    has_new_name = head != spelling_;
    if (has_new_name) {
      spelling_ = head;
      name = lower_case(head);
      if (name.ends_with('*')) name.pop_back();
    }
    while (is_continuation(deck_.peek())) add_fields(without_comment(deck_.take()));
    return true;
  }

  /// From 0, after the name. Those past the end are blank.
  std::string_view operator[](std::size_t field) const {
    return is_blank(field) ? "" : trimmed(fields_[field]);
  }
  int size() const { return count_of(fields_); }
  bool is_blank(std::size_t field) const {
    return field >= fields_.size() || fields_[field].empty() ||
           (is_space(fields_[field].front()) && trimmed(fields_[field]).empty());
  }
  [[gnu::always_inline]] std::uint64_t whole(std::size_t field, std::string_view what) const {
    return is_blank(field) ? 0 : deck_.whole(fields_[field], what);
  }
  Point point(std::size_t first) const {
    return {deck_.real((*this)[first]), deck_.real((*this)[first + 1]), deck_.real((*this)[first + 2])};
  }

  std::string name;          ///< in lower case
  bool has_new_name = true;  ///< or else that of the card before

 private:
  static std::string_view without_comment(std::string_view line) { return line.substr(0, line.find('$')); }
  static bool is_include(std::string_view line) {
    constexpr std::string_view word = "include";
    line = trimmed(line);
    return (line.starts_with('I') || line.starts_with('i')) &&
           lower_case(line.substr(0, word.size())) == word;
  }
  static bool is_continuation(std::string_view line) {
    const char first = line.empty() ? '\0' : line.front();
    return (first == '+' || first == '*' || first == ',' || first == '\t' ||
            (first == ' ' && line.starts_with("        "))) &&
           !is_include(line);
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
    const std::size_t count = head.starts_with('*') || head.ends_with('*') ? 4 : 8;
    fields_.resize(line_end_);
    if (is_free) {
      // Some writers put a whole card on one line, and no mark in its tenth field.
      if (free_.size() == count + 2 && free_.back().find_first_of("0123456789") != 0) free_.pop_back();
      fields_.insert(fields_.end(), free_.begin() + 1, free_.end());
      line_end_ += std::max(count, free_.size() - 1);
      return head;
    }
    // The blank fields at the end of a line are added only if another line follows.
    const std::size_t width = count == 4 ? 16 : 8;
    for (std::size_t at = 8; at < std::min<std::size_t>(72, line.size()); at += width)
      fields_.push_back(line.substr(at, width));
    line_end_ += count;
    return head;
  }

  Deck& deck_;
  std::size_t line_end_ = 0;  ///< the count of fields that the lines so far have room for
  std::string spelling_;      ///< of the name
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
    element_nodes_.reserve(deck_.bytes() / sizeof(std::uint64_t));
    element_numbers_.reserve(element_nodes_.capacity() / 4);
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
  /// Elements that follow each other, and are alike.
  struct Run {
    ElementKind kind;
    std::uint64_t property;
    std::size_t count = 0;
  };

  void read_card() {
    const std::string_view name = card_.name;
    if (card_.has_new_name) type_ = bulk_elements.find(name);
    if (type_ != bulk_elements.end()) {
      read_element(type_->second);
    } else if (name == "grid") {
      node_numbers_.push_back(deck_.whole(card_[0], "a node number"));
      node_frames_.push_back(card_[1].empty() ? std::nullopt
                                              : std::optional(card_.whole(1, "a coordinate system")));
      points_.push_back(card_.point(2));
    } else if (name == "cord2r" || name == "cord2c" || name == "cord2s") {
      frames_[card_.whole(0, "a number")] = {name.back(),
                                             card_.whole(1, "a coordinate system"),
                                             {card_.point(2), card_.point(5), card_.point(8)}};
    } else if (name == "grdset") {
      default_frame_ = card_.whole(1, "a coordinate system");
    } else if (name.starts_with('=')) {
      deck_.fail("this line repeats a card, which Weft does not follow. Export the cards one by one.");
    } else {
      unused_.emplace(name);
    }
  }

  void read_element(const BulkElement& type) {
    const bool is_interleaved = type.nodes == 6 && card_.name == "ctriax6";
    int nodes = std::clamp(card_.size() - 2, corners_of(type.shape), type.nodes);
    while (nodes > corners_of(type.shape) && card_.is_blank(1 + nodes)) --nodes;
    if (nodes > corners_of(type.shape) || is_interleaved)
      nodes = type.shape == Shape::quadrilateral ? std::max(nodes, 8) : type.nodes;
    const std::uint64_t property = card_.whole(1, "a property number");
    if (card_.has_new_name || runs_.back().kind.order.size != nodes || runs_.back().property != property) {
      ElementKind kind{type.shape, is_interleaved ? nodes_from("0 01 1 12 2 02")
                                                  : node_order(NodeConvention::exodus, type.shape)};
      kind.order.size = nodes;
      runs_.push_back({kind, property});
    }
    ++runs_.back().count;
    element_numbers_.push_back(deck_.whole(card_[0], "an element number"));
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
    for (const auto& [kind, property, count] : runs_) {
      const Index first = builder_.element_count();
      builder_.add_numbered_elements(kind, std::span(element_numbers_).subspan(first, count), numbering,
                                     nodes.first(count * kind.order.size));
      nodes = nodes.subspan(count * kind.order.size);
      std::ranges::copy(std::views::iota(first, builder_.element_count()),
                        std::back_inserter(of_property[property]));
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
  std::map<std::string_view, BulkElement>::const_iterator type_ = bulk_elements.end();  ///< of the card
  std::vector<Run> runs_;
  std::set<std::string> unused_;
  bool is_axisymmetric_ = false;
};

}  // namespace

mesh::MeshSlice read_nastran(const std::filesystem::path& file) { return NastranReader(file).read(); }

}  // namespace weft::io
