#include "io/unv.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "base/log.hpp"
#include "base/text.hpp"
#include "io/mapped_file.hpp"
#include "io/mesh_builder.hpp"
#include "io/scanner.hpp"

namespace weft::io {
namespace {

/// By dimension and count of nodes. These run round each face, with the middles between the corners.
std::optional<ElementKind> universal_kind(int dimension, std::size_t nodes) {
  struct Entry {
    Shape shape;
    std::string_view nodes;
  };
  constexpr auto quadratic =
      std::to_array<Entry>({{Shape::segment, "0 01 1"},
                            {Shape::triangle, "0 01 1 12 2 02"},
                            {Shape::triangle, "0 01 1 12 2 02 012"},
                            {Shape::quadrilateral, "0 01 1 12 2 23 3 03"},
                            {Shape::quadrilateral, "0 01 1 12 2 23 3 03 0123"},
                            {Shape::tetrahedron, "0 01 1 12 2 02 03 13 23 3"},
                            {Shape::pyramid, "0 01 1 12 2 23 3 03 04 14 24 34 4"},
                            {Shape::prism, "0 01 1 12 2 02 03 14 25 3 34 4 45 5 35"},
                            {Shape::hexahedron, "0 01 1 12 2 23 3 03 04 15 26 37 4 45 5 56 6 67 7 47"}});
  for (const auto& [shape, text] : quadratic) {
    for (const NodeOrder& order : {corners_then(shape, ""), nodes_from(text)}) {
      if (dimension_of(shape) == dimension && std::cmp_equal(order.size, nodes))
        return ElementKind{shape, order};
    }
  }
  return {};
}

/// From an element's descriptor; 0 for springs, masses and the like.
int universal_dimension(int type) {
  if (type >= 11 && type <= 32) return 1;
  if (type >= 41 && type <= 96) return 2;
  return (type >= 101 && type <= 119) || type == 312 ? 3 : 0;
}

class UnvReader {
 public:
  UnvReader(const std::string& file, std::string_view text) : in_(file, text), builder_(file) {
    require_plain_text(file, text);
  }

  mesh::MeshSlice read() && {
    while (!in_.at_end()) {
      if (!ends_dataset()) in_.fail_expecting("the -1 that begins a dataset of a universal file");
      const int dataset = in_.number<int>("the number of a dataset");
      in_.rest_of_line();
      const bool has_long_groups = dataset == 2435 || dataset == 2452 || dataset == 2467 || dataset == 2477;
      const bool has_groups =
          has_long_groups || dataset == 2417 || dataset == 2429 || dataset == 2430 || dataset == 2432;
      while (!ends_dataset()) {
        if (dataset == 2411 || dataset == 781) {
          read_node();
        } else if (dataset == 2412) {
          read_element();
        } else if (has_groups) {
          read_group(has_long_groups);
        } else {
          in_.at_end();
          in_.rest_of_line();
          if (dataset != 151 && dataset != 164 && dataset != 2420)
            unused_.insert(fmt::format("dataset {}", dataset));
        }
      }
    }
    return build();
  }

 private:
  struct Group {
    std::vector<std::uint64_t> nodes{}, elements{};
  };

  /// Takes a line that has only -1.
  bool ends_dataset() {
    const std::string_view rest = in_.rest();
    const auto first = static_cast<std::size_t>(std::ranges::find_if_not(rest, is_space) - rest.begin());
    if (first == rest.size()) in_.fail_cut_short("the -1 that ends a dataset");
    if (rest[first] != '-' || trimmed(rest.substr(first, rest.find('\n', first) - first)) != "-1")
      return false;
    in_.skip(first);
    in_.rest_of_line();
    return true;
  }

  std::uint64_t whole(std::string_view what) { return in_.number<std::uint32_t>(what); }
  void skip_numbers(int count) {
    for (; count > 0; --count) in_.number<std::int64_t>("an integer");
  }

  /// Takes the next line if it has just so many numbers, each in ten columns, as the format lays down.
  bool take_row(std::span<std::uint64_t> numbers) {
    constexpr std::size_t width = 10;
    std::string_view text = in_.rest();
    if (text.starts_with('\r')) text.remove_prefix(1);
    if (text.starts_with('\n')) text.remove_prefix(1);
    const std::size_t length = width * numbers.size();
    if (text.size() <= length || !is_space(text[length])) return false;
    bool is_plain = true;
    for (const char* field = text.data(); std::uint64_t& number : numbers) {
      is_plain &= read_eight(field + 2, number) && field[0] == ' ' && field[1] == ' ';
      field += width;
    }
    if (is_plain) in_.skip(in_.rest().size() - text.size() + length);
    return is_plain;
  }

  /// Eight to a line. A negative one wraps round, and so is the number of nothing.
  void read_numbers(std::span<std::uint64_t> numbers, std::string_view what) {
    for (std::size_t first = 0; first < numbers.size(); first += 8) {
      const std::span row = numbers.subspan(first, std::min<std::size_t>(8, numbers.size() - first));
      if (take_row(row)) continue;
      for (std::uint64_t& number : row) number = static_cast<std::uint32_t>(in_.number<std::int32_t>(what));
    }
  }

  /// Fortran writes a D before the exponent.
  double coordinate() {
    const std::string_view word = in_.word();
    if (word.empty()) in_.fail_cut_short("a coordinate");
    std::string& text = word_.assign(word.substr(word[0] == '+' ? 1 : 0));
    const auto mark =
        std::ranges::find_if(std::views::reverse(text), [](char letter) { return letter > '9'; });
    if (mark != text.rend() && (*mark == 'D' || *mark == 'd')) *mark = 'e';
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || end != text.data() + text.size())
      in_.fail("expected a coordinate but found \"{}\". Correct it, or export the file again.",
               excerpt(word));
    return value;
  }

  void read_node() {
    std::array<std::uint64_t, 4> head{};
    read_numbers(head, "an integer of a node");
    node_numbers_.push_back(head[0]);
    builder_.add_point({coordinate(), coordinate(), coordinate()});
  }

  void read_element() {
    std::array<std::uint64_t, 6> head{};
    read_numbers(head, "an integer of an element");
    const std::uint64_t number = head[0], count = head[5];
    const auto type = static_cast<int>(head[1]);
    const int dimension = universal_dimension(type);
    if (dimension == 1) skip_numbers(3);  // a beam's orientation and cross-sections
    in_.require_room(count, 2, "nodes");
    nodes_.resize(count);
    read_numbers(nodes_, "a node number");
    if (dimension == 0) {
      unused_.insert(fmt::format("elements of type {}", type));
      return;
    }
    auto known = kinds_.find({dimension, count});
    if (known == kinds_.end()) {
      const std::optional<ElementKind> kind = universal_kind(dimension, count);
      if (kind) known = kinds_.emplace(std::pair(dimension, count), *kind).first;
      // A solid takes two lines or more, of 100 letters together.
      if (kind && dimension == 3)
        builder_.expect_elements(kind->shape, in_.rest().size() / (60 + 10 * count));
    }
    if (known == kinds_.end() || (dimension == 2 && count == 9 && type % 10 != 5))
      in_.fail(
          "element {} has type {} and {} nodes, so it is neither linear nor quadratic. Mesh at order 1 or 2.",
          number, type, count);
    if (node_numbers_.size() != numbered_ || !numbering_) {
      if (numbering_) in_.fail("more nodes follow the elements. Save a single mesh in the file.");
      numbering_ = builder_.numbering_of(node_numbers_, "nodes");
      numbered_ = node_numbers_.size();
    }
    element_numbers_.push_back(number);
    builder_.add_element(known->second,
                         builder_.nodes_numbered(*numbering_, nodes_, static_cast<GlobalIndex>(number)),
                         static_cast<GlobalIndex>(number));
    is_axisymmetric_ |= type >= 81 && type <= 86;
  }

  void read_group(bool is_long) {
    constexpr std::uint64_t node = 7, element = 8;
    skip_numbers(7);
    const std::uint64_t count = whole("a count of members");
    in_.rest_of_line();
    std::string_view name;
    while (name.empty() && !in_.rest().empty()) name = in_.rest_of_line();
    Group& group = groups_[std::string(name)];
    const std::size_t width = is_long ? 4 : 2;
    std::array<std::uint64_t, 8> row{};
    for (std::uint64_t left = count * width; left > 0; left -= std::min(left, row.size())) {
      const std::span numbers = std::span(row).first(std::min(left, row.size()));
      read_numbers(numbers, "an integer of a group's member");
      for (std::size_t at = 0; at < numbers.size(); at += width) {
        if (row[at] == node || row[at] == element)
          (row[at] == node ? group.nodes : group.elements).push_back(row[at + 1]);
      }
    }
  }

  mesh::MeshSlice build() {
    const auto indices = [](const NodeNumbering& numbering, std::span<const std::uint64_t> numbers) {
      Array<Index> found = tabulated(numbers.size(), [&](std::size_t i) { return numbering[numbers[i]]; });
      std::erase(found, NodeNumbering::absent);
      return found;
    };
    const NodeNumbering elements = builder_.numbering_of(element_numbers_, "elements");
    for (const auto& [name, group] : groups_) {
      if (numbering_)
        builder_.add_set({.name = name,
                          .elements = indices(elements, group.elements),
                          .nodes = indices(*numbering_, group.nodes)});
    }
    mesh::MeshSlice mesh = std::move(builder_).finish();
    mesh.axisymmetric = is_axisymmetric_ && mesh.dimension == 2;
    if (!unused_.empty())
      notice("{}: Weft takes only the mesh and its groups, and not: {}.", mesh.name,
             listed({unused_.begin(), unused_.end()}));
    return mesh;
  }

  Scanner in_;
  MeshBuilder builder_;
  Array<std::uint64_t> node_numbers_, element_numbers_, nodes_;
  std::string word_;
  std::optional<NodeNumbering> numbering_;
  std::size_t numbered_ = 0;
  std::map<std::pair<int, std::uint64_t>, ElementKind> kinds_;
  std::map<std::string, Group> groups_;
  std::set<std::string> unused_;
  bool is_axisymmetric_ = false;
};

}  // namespace

mesh::MeshSlice read_unv(const std::filesystem::path& file) {
  const MappedFile bytes(file);
  return UnvReader(file.string(), bytes.text()).read();
}

}  // namespace weft::io
