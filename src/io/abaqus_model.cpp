#include "io/abaqus_model.hpp"

#include <algorithm>
#include <charconv>
#include <set>

#include "base/error.hpp"
#include "io/text.hpp"

namespace weft::io::abaqus {
namespace {

/// The corners of the sides S1, S2 and so on.
constexpr std::array<NodeOrder, all_shapes.size()> labelled_sides{nodes_from(""),
                                                                  nodes_from("01 12 02"),
                                                                  nodes_from("01 12 23 03"),
                                                                  nodes_from("012 013 123 023"),
                                                                  nodes_from("012 345 0134 1245 0235"),
                                                                  nodes_from("0123 4567 0145 1256 2367 0347"),
                                                                  nodes_from("0123 014 124 234 034")};

class Assembly {
 public:
  Assembly(const std::string& file, const std::vector<Part>& instances)
      : file_(file), instances_(instances), builder_(file) {
    for (const Part& part : instances) place(part);
  }

  // A set of a part has its members in all instances. Where its name is in several, each has its own too.
  mesh::MeshSlice mesh() && {
    std::map<std::string, std::set<Index>> holders;
    for (Index instance = 0; instance < count_of(instances_); ++instance) {
      for (const auto& [key, set] : instances_[instance].sets) holders[key.first].insert(instance);
    }
    for (Index instance = 0; instance < count_of(instances_); ++instance) {
      const Part& part = instances_[instance];
      for (const auto& [key, set] : part.sets) {
        if (is_hidden(part, key.first, key.second)) continue;
        add(set, key.second, instance, set.name);
        if (instance > 0 && holders[key.first].size() > 1)
          add(set, key.second, instance, part.name + "." + set.name);
      }
      if (instance == 0 || instances_.size() == 2 || holders.contains(lower_case(part.name))) continue;
      ElementSet& whole = set_called(part.name);
      for (Index i = 0; i < count_of(part.element_numbers); ++i)
        whole.elements.push_back(placed_[instance].first_element + i);
    }
    for (auto& [key, set] : sets_) builder_.add_set(std::move(set));
    return std::move(builder_).finish();
  }

 private:
  struct Placed {
    Index first_point, first_element;
    NodeNumbering nodes, elements;
  };

  void place(const Part& part) {
    const Placed& placed = placed_.emplace_back(Placed{
        builder_.point_count(), builder_.element_count(), builder_.numbering_of(part.node_numbers, "nodes"),
        builder_.numbering_of(part.element_numbers, "elements")});
    for (const Point& point : part.points) builder_.add_point(point);
    std::span<const std::uint64_t> nodes = part.element_nodes;
    for (std::span<const std::uint64_t> elements = part.element_numbers;
         const auto& [kind, count] : part.runs) {
      builder_.add_numbered_elements(kind, elements.first(count), placed.nodes,
                                     nodes.first(count * kind.order.size), placed.first_point);
      elements = elements.subspan(count);
      nodes = nodes.subspan(count * kind.order.size);
    }
  }

  /// Of the internal sets, only the cells of a material and the nodes of a condition are of use.
  static bool is_hidden(const Part& part, const std::string& name, SetKind kind) {
    if (kind == SetKind::surface || !part.sets.at({name, kind}).is_internal) return false;
    const auto cells = part.sets.find({name, SetKind::elements});
    return (kind == SetKind::nodes) == (cells != part.sets.end() && cells->second.has_section);
  }

  ElementSet& set_called(const std::string& name) {
    return sets_.try_emplace(lower_case(name), ElementSet{name}).first->second;
  }

  void add(const Set& set, SetKind kind, Index instance, const std::string& name) {
    ElementSet& target = set_called(name);
    for (const Member& member : set.members) {
      const Placed& placed = placed_[member.instance == Member::own ? instance : member.instance];
      for (std::uint64_t i = 0; i < member.count; ++i)
        add_one(placed, member.number + i, kind == SetKind::nodes ? Member::node : member.face, target);
    }
  }

  // Members that are not defined are elements of other types, or gaps in a range.
  void add_one(const Placed& placed, std::uint64_t number, int face, ElementSet& target) const {
    const Index found = (face == Member::node ? placed.nodes : placed.elements)[number];
    if (found == NodeNumbering::absent) return;
    if (face == Member::node) return target.nodes.push_back(placed.first_point + found);
    const Index element = placed.first_element + found;
    if (face <= 0) return (face == Member::skin ? target.skin : target.elements).push_back(element);
    const NodeOrder& sides = labelled_sides[static_cast<int>(builder_.shape_of(element))];
    if (face > sides.size)
      throw InputError("{}: the surface \"{}\" has side S{} of element {}, which has {}. Correct it.", file_,
                       excerpt(target.name), face, number, sides.size);
    target.sides.emplace_back(element, sides.parents[face - 1]);
  }

  const std::string& file_;
  const std::vector<Part>& instances_;
  MeshBuilder builder_;
  std::vector<Placed> placed_;
  std::map<std::string, ElementSet> sets_;
};

}  // namespace

mesh::MeshSlice mesh_of(const std::string& file, const std::vector<Part>& instances) {
  return Assembly(file, instances).mesh();
}

// A type is a family, its count of nodes, and letters that do not change its shape.
std::optional<ElementKind> kind_of(std::string_view type) {
  const auto nodes_after = [&](std::initializer_list<std::string_view> families) {
    int nodes = 0;
    for (const std::string_view family : families) {
      if (type.starts_with(family))
        std::from_chars(type.data() + family.size(), type.data() + type.size(), nodes);
    }
    return nodes;
  };
  const auto kind = [](Shape shape, int nodes) {
    return ElementKind::of(NodeConvention::abaqus, shape, nodes);
  };
  switch (const int nodes = nodes_after({"c3d", "dc3d", "dcc3d", "ac3d", "coh3d", "emc3d", "q3d", "sc"})) {
    case 4:
    case 10: return kind(Shape::tetrahedron, nodes);
    case 5:
    case 13: return kind(Shape::pyramid, nodes);
    case 6:
    case 15: return kind(Shape::prism, nodes);
    case 8:
    case 20:
    case 27: return kind(Shape::hexahedron, nodes);
    default: break;
  }
  switch (const int nodes = nodes_after({"cps",   "cpe", "cpeg", "dc2d",  "dcc2d", "ac2d", "coh2d",
                                         "emc2d", "cax", "dcax", "dccax", "acax",  "cgax", "cohax",
                                         "s",     "ds",  "stri", "m3d",   "r3d",   "sfm3d"})) {
    case 3:
    case 6:
    case 65: return kind(Shape::triangle, std::min(nodes, 6));
    case 4:
    case 8:
    case 9: return kind(Shape::quadrilateral, nodes);
    default: break;
  }
  switch (nodes_after({"t2d", "t3d", "dc1d", "r2d", "b"})) {
    case 2:
    case 21:
    case 23:
    case 31:
    case 33: return kind(Shape::segment, 2);
    case 3:
    case 22:
    case 32: return ElementKind{Shape::segment, nodes_from("0 01 1")};
    default: return {};
  }
}

}  // namespace weft::io::abaqus
