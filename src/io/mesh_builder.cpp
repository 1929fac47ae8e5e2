#include "io/mesh_builder.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "base/comm.hpp"
#include "base/error.hpp"
#include "base/point.hpp"
#include "base/sort.hpp"
#include "io/text.hpp"

namespace weft::io {
namespace {

CornerSet corners_on(const Side& side) {
  CornerSet set = 0;
  for (int r = 0; r < corners_of(side.shape); ++r) set |= corner_set({side.corners[r]});
  return set;
}

}  // namespace

std::optional<ElementKind> ElementKind::of(NodeConvention convention, Shape shape, int nodes) {
  if (nodes < corners_of(shape) || nodes > max_nodes) return {};
  ElementKind kind{shape, corners_then(shape, "")};
  for (int used = corners_of(shape) + 1; used <= nodes; ++used) {
    const std::optional<NodeOrder> order = second_order(convention, shape, used);
    if (order && (used == nodes || std::popcount(order->parents[used - 1]) == 2)) kind.order = *order;
  }
  std::fill(kind.order.parents.begin() + kind.order.size, kind.order.parents.end(), 0);
  kind.order.size = nodes;
  return kind;
}

void MeshBuilder::add_point(const Point& point) {
  if (!std::ranges::all_of(point, [](double x) { return std::isfinite(x); }))
    throw InputError("{}: a coordinate is not a finite number. Repair the mesh or export it again.", file_);
  checked_count(points_.size() + 1, "nodes");
  points_.push_back(point);
}

void MeshBuilder::choose_kind(const ElementKind& kind) {
  kind_ = kind;
  kept_ = {};
  const NodeOrder& complete = quadratic_nodes(kind.shape);
  for (int k = 0; k < complete.size; ++k) {
    const int place = kind.order.find(complete.parents[k]);
    if (place == kind.order.size) continue;
    places_[kept_.size] = place;
    kept_.add(complete.parents[k]);
  }
}

void MeshBuilder::expect_elements(Shape shape, std::size_t count) {
  const auto expect = [](auto& array, std::size_t more) {
    if (array.size() + more > array.capacity())
      array.reserve(std::max(array.size() + more, 2 * array.size()));
  };
  expect(elements_, count);
  expect(blocks_[shape].vertices, count * corners_of(shape));
  expect(blocks_[shape].numbers, count);
  expect(blocks_[shape].labels, count);
}

Index MeshBuilder::add_element(const ElementKind& kind, std::span<const Index> nodes, GlobalIndex number) {
  if (kind_ != kind) choose_kind(kind);
  const int corners = corners_of(kind.shape);
  std::array<GlobalIndex, max_nodes> own;
  for (int k = 0; k < kept_.size; ++k) {
    own[k] = nodes[places_[k]];
    if (own[k] == NodeNumbering::absent && k >= corners) {
      Point middle{};
      for (int r = 0; r < corners; ++r)
        middle = middle + (has_corner(kept_.parents[k], r) ? 1.0 / std::popcount(kept_.parents[k]) : 0) *
                              points_[own[r]];
      own[k] = point_count();
      add_point(middle);
    }
    if (own[k] < 0 || own[k] >= point_count())
      throw InputError("{}: element {} uses a node that is not defined. Export the file again.", file_,
                       number);
  }
  if (kept_.size > corners) {
    Array<GlobalIndex>& all = mesh::nodes_of_kind(second_order_, kind.shape, kept_);
    all.insert(all.end(), own.begin(), own.begin() + kept_.size);
  }
  elements_.push_back({kind.shape, blocks_[kind.shape].size()});
  mesh::Block<GlobalIndex>& block = blocks_[kind.shape];
  for (int r = 0; r < corners; ++r) block.vertices.push_back(own[r]);
  block.numbers.push_back(number);
  block.labels.push_back(0);
  return checked_count(elements_.size(), "elements") - 1;
}

std::span<const Index> MeshBuilder::nodes_numbered(const NodeNumbering& numbering,
                                                   std::span<const std::uint64_t> numbers,
                                                   GlobalIndex element, Index first_point) {
  found_.resize(numbers.size());
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    const Index node = numbering[numbers[k]];
    if (node == NodeNumbering::absent && numbers[k] != 0)
      throw InputError("{}: element {} uses node {}, which is not defined. Export the file again.", file_,
                       element, numbers[k]);
    found_[k] = node == NodeNumbering::absent ? node : first_point + node;
  }
  return found_;
}

void MeshBuilder::add_numbered_elements(const ElementKind& kind, std::span<const std::uint64_t> elements,
                                        const NodeNumbering& numbering, std::span<const std::uint64_t> nodes,
                                        Index first_point) {
  expect_elements(kind.shape, elements.size());
  const auto is_defined = [&](std::uint64_t node) { return numbering[node] != NodeNumbering::absent; };
  if (kind.order.size > corners_of(kind.shape) || !std::ranges::all_of(nodes, is_defined)) {
    for (std::size_t i = 0; i < elements.size(); ++i) {
      const auto number = static_cast<GlobalIndex>(elements[i]);
      add_element(
          kind,
          nodes_numbered(numbering, nodes.subspan(i * kind.order.size, kind.order.size), number, first_point),
          number);
    }
    return;
  }
  // Linear elements have their corners in Weft's order, and can go in whole.
  checked_count(elements_.size() + elements.size(), "elements");
  mesh::Block<GlobalIndex>& block = blocks_[kind.shape];
  const auto append = [](auto& array, std::size_t count, auto&& make) {
    array.resize(array.size() + count);
    parallel_for(count, [&make, added = std::span(array).last(count)](std::size_t i) { added[i] = make(i); });
  };
  append(elements_, elements.size(), [&, first = block.size()](std::size_t i) {
    return Element{kind.shape, first + static_cast<Index>(i)};
  });
  append(block.vertices, nodes.size(), [&](std::size_t i) { return first_point + numbering[nodes[i]]; });
  append(block.numbers, elements.size(),
         [&](std::size_t i) { return static_cast<GlobalIndex>(elements[i]); });
  block.labels.resize(block.numbers.size(), 0);
}

NodeNumbering MeshBuilder::numbering_of(std::span<const std::uint64_t> numbers,
                                        std::string_view things) const {
  NodeNumbering numbering(numbers);
  if (const std::optional<std::uint64_t> number = numbering.repeated())
    throw InputError("{}: two {} have the number {}. Renumber them.", file_, things, *number);
  return numbering;
}

void MeshBuilder::add_set(ElementSet set) {
  if (!is_utf8(set.name))
    throw InputError("{}: the name \"{}\" is not valid UTF-8. Save the file as UTF-8, or rename the group.",
                     file_, excerpt(set.name));
  const auto is_element = [&](Index element) { return element >= 0 && element < element_count(); };
  if (!std::ranges::all_of(set.elements, is_element) ||
      !std::ranges::all_of(set.sides, is_element, &std::pair<Index, CornerSet>::first) ||
      !std::ranges::all_of(set.nodes, [&](Index node) { return node >= 0 && node < point_count(); }))
    throw InputError("{}: the set \"{}\" has a member that is not defined. Export the file again.", file_,
                     excerpt(mesh::Group{0, set.number, set.name}.title()));
  if (!set.name.empty() || set.number) sets_.push_back(std::move(set));
}

void MeshBuilder::add_region(const ElementSet& set, mesh::MeshSlice& mesh, LabelTable& table) {
  const Index group = count_of(mesh.groups);
  std::map<Index, Index> with_group;
  for (const Index element : set.elements) {
    const auto [shape, place] = elements_[element];
    if (dimension_of(shape) != mesh.dimension) continue;
    Index& label = blocks_[shape].labels[place];
    const auto [entry, is_new] = with_group.try_emplace(label);
    if (is_new) {
      std::vector<Index> groups = mesh.labels[label].groups;
      groups.push_back(group);
      entry->second = table.of(std::move(groups));
    }
    label = entry->second;
  }
  if (!with_group.empty()) mesh.groups.push_back({mesh.dimension, set.number, set.name});
}

void MeshBuilder::add_boundary(const ElementSet& set, mesh::MeshSlice& mesh, LabelTable& table) {
  std::optional<Index> label;
  const auto add = [&](Shape shape, std::span<const GlobalIndex> corners) {
    if (!label) {
      label = table.of({count_of(mesh.groups)});
      mesh.groups.push_back({mesh.dimension - 1, set.number, set.name});
    }
    mesh.blocks[shape].add(corners, mesh.blocks[shape].size(), *label);
  };
  for (const Index element : set.elements) {
    if (dimension_of(shape_of(element)) == mesh.dimension - 1)
      add(shape_of(element), corners_of_element(element));
  }
  for (const auto& [element, corners] : set.sides) {
    const ShapeInfo& cell = info(shape_of(element));
    for (const Side& side :
         std::span(cell.sides).first(cell.dimension == mesh.dimension ? cell.side_count : 0)) {
      if (corners_on(side) != corners) continue;
      std::array<GlobalIndex, 4> rim{};
      for (int r = 0; r < corners_of(side.shape); ++r) rim[r] = corners_of_element(element)[side.corners[r]];
      add(side.shape, std::span(rim).first(corners_of(side.shape)));
    }
  }
}

void MeshBuilder::find_outer_faces(int dimension) {
  Array<std::uint8_t> marks(points_.size(), 0);
  for (const ElementSet& set : sets_) {
    for (const Index node : set.nodes) marks[node] = 1;
    for (const Index cell : set.skin) {
      for (const GlobalIndex corner : corners_of_element(cell)) marks[corner] = 1;
    }
  }
  if (std::ranges::count(marks, 1) == 0) return;
  Lists<OuterFace> faces =
      bucket_sort<OuterFace>(element_count(), point_count(), [&](Index cell, auto&& put) {
        const ShapeInfo& shape = info(shape_of(cell));
        for (const Side& side :
             std::span(shape.sides).first(shape.dimension == dimension ? shape.side_count : 0)) {
          OuterFace face{{}, cell, corners_on(side)};
          for (int r = 0; r < 4; ++r)
            face.corners[r] =
                static_cast<Index>(corners_of_element(cell)[side.corners[r % corners_of(side.shape)]]);
          if (!std::ranges::all_of(face.corners, [&](Index node) { return marks[node] != 0; })) continue;
          std::ranges::sort(face.corners);
          std::ranges::fill(std::ranges::unique(face.corners), face.corners[0]);
          put(face.corners[0], face);
        }
      });
  parallel_for(faces.size(), [&](Index node) { std::ranges::sort(faces[node], {}, &OuterFace::corners); });
  const std::span<const OuterFace> all = faces.items;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if ((i == 0 || all[i - 1].corners != all[i].corners) &&
        (i + 1 == all.size() || all[i + 1].corners != all[i].corners))
      outer_faces_.push_back(all[i]);
  }
}

void MeshBuilder::add_covered_faces(ElementSet& set) {
  std::ranges::sort(set.skin);
  for (const OuterFace& face : std::span(outer_faces_).first(set.skin.empty() ? 0 : outer_faces_.size())) {
    if (std::ranges::binary_search(set.skin, face.cell)) set.sides.emplace_back(face.cell, face.side);
  }
  std::ranges::sort(set.nodes);
  set.nodes.erase(std::ranges::unique(set.nodes).begin(), set.nodes.end());
  for (const Index node : set.nodes) {
    for (const OuterFace& face : std::ranges::equal_range(
             outer_faces_, node, {}, [](const OuterFace& one) { return one.corners[0]; })) {
      if (std::ranges::all_of(face.corners,
                              [&](Index corner) { return std::ranges::binary_search(set.nodes, corner); }))
        set.sides.emplace_back(face.cell, face.side);
    }
  }
}

mesh::MeshSlice MeshBuilder::finish() && {
  mesh::MeshSlice mesh;
  mesh.name = file_;
  for (const mesh::Block<GlobalIndex>& block : blocks_) {
    if (block.size() > 0) mesh.dimension = dimension_of(block.shape);
  }
  if (mesh.dimension < 2)
    throw InputError(
        "{}: the mesh has no 2D or 3D cells. The file may be cut short; or export the volume mesh too.",
        file_);
  for (ElementSet& set : sets_) {
    const auto is_facet = [&](Index element) {
      return dimension_of(shape_of(element)) == mesh.dimension - 1;
    };
    if (!set.sides.empty() || std::ranges::any_of(set.elements, is_facet)) set.nodes.clear();
  }
  find_outer_faces(mesh.dimension);
  mesh.labels.emplace_back();
  LabelTable table(mesh.labels);
  for (ElementSet& set : sets_) {
    add_covered_faces(set);
    add_region(set, mesh, table);
    add_boundary(set, mesh, table);
  }
  for (mesh::Block<GlobalIndex>& block : blocks_.of_dimension(mesh.dimension))
    mesh.blocks[block.shape] = std::move(block);
  mesh.points = std::move(points_);
  mesh.second_order = std::move(second_order_);
  return mesh;
}

}  // namespace weft::io
