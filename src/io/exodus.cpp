#include "io/exodus.hpp"

#include <algorithm>
#include <limits>

#include "base/error.hpp"
#include "base/log.hpp"
#include "io/mesh_builder.hpp"
#include "io/netcdf.hpp"
#include "io/text.hpp"

namespace weft::io {
namespace {

/// The corners of sides 1, 2 and so on.
constexpr std::array<NodeOrder, all_shapes.size()> exodus_sides{nodes_from(""),
                                                                nodes_from("01 12 02"),
                                                                nodes_from("01 12 23 03"),
                                                                nodes_from("013 123 023 012"),
                                                                nodes_from("0134 1245 0235 012 345"),
                                                                nodes_from("0145 1256 2367 0347 0123 4567"),
                                                                nodes_from("014 124 234 034 0123")};

/// A type is known by its first three letters.
std::optional<Shape> exodus_shape(std::string_view type, std::size_t nodes) {
  if (type == "bar" || type == "bea" || type == "tru" || type == "edg" || (type == "she" && nodes < 3))
    return Shape::segment;
  if (type == "tri" || (type == "she" && (nodes == 3 || nodes == 6))) return Shape::triangle;
  if (type == "qua" || type == "she") return Shape::quadrilateral;
  if (type == "tet") return Shape::tetrahedron;
  if (type == "wed") return Shape::prism;
  if (type == "hex") return Shape::hexahedron;
  if (type == "pyr") return Shape::pyramid;
  return {};
}

class ExodusReader {
 public:
  explicit ExodusReader(const std::filesystem::path& path)
      : name_(path.string()), file_(path), builder_(name_) {}

  mesh::MeshSlice read() && {
    read_points();
    numbers_ = file_.values<long long>("elem_num_map");
    std::vector<ElementSet> blocks = sets_called("eb");
    for (std::size_t i = 0; i < blocks.size(); ++i) read_block(i + 1, blocks[i]);
    std::vector<ElementSet> side_sets = sets_called("ss");
    for (std::size_t i = 0; i < side_sets.size(); ++i) read_sides(i + 1, side_sets[i]);
    std::vector<ElementSet> node_sets = sets_called("ns");
    for (std::size_t i = 0; i < node_sets.size(); ++i) read_nodes(i + 1, node_sets[i], side_sets);
    for (std::vector<ElementSet>* sets : {&blocks, &side_sets, &node_sets}) {
      for (ElementSet& set : *sets) builder_.add_set(std::move(set));
    }
    return std::move(builder_).finish();
  }

 private:
  /// The file counts from 1. The library gives zeros for what a file that is cut short lacks.
  Array<Index> positions(const std::string& variable) const {
    const Array<long long> all = file_.values<long long>(variable);
    if (std::ranges::any_of(all,
                            [](long long one) { return one < 1 || one > std::numeric_limits<Index>::max(); }))
      throw InputError("{}: {} is damaged, or the file is cut short. Copy or export it again.", name_,
                       variable);
    return tabulated(all.size(), [&](std::size_t i) { return static_cast<Index>(all[i] - 1); });
  }

  std::vector<ElementSet> sets_called(const std::string& prefix) const {
    const std::vector<std::string> names = file_.texts(prefix + "_names");
    std::vector<ElementSet> sets;
    for (const long long number : file_.values<long long>(prefix + "_prop1"))
      sets.push_back({sets.size() < names.size() ? names[sets.size()] : "", number});
    return sets;
  }

  void read_points() {
    const std::size_t count = file_.dimension("num_nodes");
    axes_ = file_.dimension("num_dim");
    Array<double> all = file_.values<double>("coord");
    for (const char* axis : {"coordx", "coordy", "coordz"})
      std::ranges::copy(file_.values<double>(axis), std::back_inserter(all));
    if (axes_ < 2 || axes_ > 3 || count > all.size() || all.size() != axes_ * count)
      throw InputError("{}: there are no nodes with 2 or 3 coordinates. Export the mesh as Exodus II.",
                       name_);
    for (std::size_t i = 0; i < count; ++i)
      builder_.add_point({all[i], all[count + i], axes_ == 3 ? all[2 * count + i] : 0});
  }

  void read_block(std::size_t block, ElementSet& set) {
    const std::string variable = fmt::format("connect{}", block);
    const Array<Index> all = positions(variable);
    if (all.empty()) return;
    const std::size_t width = file_.dimension(fmt::format("num_nod_per_el{}", block));
    const std::string type = lower_case(file_.attribute(variable, "elem_type").substr(0, 3));
    if (width == 1) {
      notice("{}: block {} has elements of one node, which are left out.", name_, set.number.value_or(0));
      elements_.resize(elements_.size() + all.size(), {NodeNumbering::absent, false});
      return;
    }
    const std::optional<Shape> shape = exodus_shape(type, width);
    const std::optional<ElementKind> kind =
        shape && width <= max_nodes && all.size() % std::max<std::size_t>(width, 1) == 0
            ? ElementKind::of(NodeConvention::exodus, *shape, static_cast<int>(width))
            : std::nullopt;
    if (!kind)
      throw InputError(
          "{}: block {} has elements of type \"{}\" with {} nodes. Use linear or quadratic ones of the usual "
          "shapes.",
          name_, set.number.value_or(0), excerpt(type), width);
    for (std::size_t at = 0; at < all.size(); at += width) {
      const std::size_t i = elements_.size();
      set.elements.push_back(
          builder_.add_element(*kind, std::span(all).subspan(at, width),
                               i < numbers_.size() ? numbers_[i] : std::ssize(elements_) + 1));
      elements_.push_back({set.elements.back(), dimension_of(kind->shape) == 2 &&
                                                    (type == "she" || (type == "tri" && axes_ == 3))});
    }
  }

  void read_sides(std::size_t index, ElementSet& set) const {
    const Array<Index> elements = positions(fmt::format("elem_ss{}", index));
    const Array<Index> sides = positions(fmt::format("side_ss{}", index));
    const auto fail = [&] {
      throw InputError("{}: side set {} has a side that is not defined. Export the file again.", name_,
                       set.number.value_or(0));
    };
    if (elements.size() != sides.size()) fail();
    for (std::size_t i = 0; i < sides.size(); ++i) {
      if (elements[i] >= count_of(elements_)) fail();
      const auto [element, is_shell] = elements_[elements[i]];
      if (element == NodeNumbering::absent) continue;
      const NodeOrder& known = exodus_sides[static_cast<int>(builder_.shape_of(element))];
      const int side = sides[i] - (is_shell ? 2 : 0);
      if (side < 0 || known.size == 0) {
        set.elements.push_back(element);
        continue;
      }
      if (side >= known.size) fail();
      set.sides.emplace_back(element, known.parents[side]);
    }
  }

  /// A side set wins over a node set of the same name, and keeps its number to itself.
  void read_nodes(std::size_t index, ElementSet& set, const std::vector<ElementSet>& side_sets) const {
    if (!set.name.empty() && std::ranges::count(side_sets, set.name, &ElementSet::name) > 0) return;
    set.nodes = positions(fmt::format("node_ns{}", index));
    if (std::ranges::count(side_sets, set.number, &ElementSet::number) == 0) return;
    if (set.name.empty()) set.name = fmt::format("nodeset {}", set.number.value_or(0));
    set.number.reset();
  }

  struct Element {
    Index index;    ///< the builder's
    bool is_shell;  ///< whose first two sides are its faces
  };

  std::string name_;
  NetcdfFile file_;
  MeshBuilder builder_;
  std::size_t axes_ = 0;
  Array<long long> numbers_;
  std::vector<Element> elements_;
};

}  // namespace

mesh::MeshSlice read_exodus(const std::filesystem::path& file) { return ExodusReader(file).read(); }

}  // namespace weft::io
