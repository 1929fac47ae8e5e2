#include "api/arrays.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

namespace weft::api {
namespace {

struct Kind {
  Shape shape;
  int nodes;
};

/// By `ElementType`.
constexpr auto kinds = std::to_array<Kind>({{Shape::segment, 2},
                                            {Shape::triangle, 3},
                                            {Shape::quadrilateral, 4},
                                            {Shape::tetrahedron, 4},
                                            {Shape::prism, 6},
                                            {Shape::hexahedron, 8},
                                            {Shape::pyramid, 5},
                                            {Shape::segment, 3},
                                            {Shape::triangle, 6},
                                            {Shape::quadrilateral, 8},
                                            {Shape::quadrilateral, 9},
                                            {Shape::tetrahedron, 10},
                                            {Shape::prism, 15},
                                            {Shape::prism, 18},
                                            {Shape::hexahedron, 20},
                                            {Shape::hexahedron, 27},
                                            {Shape::pyramid, 13},
                                            {Shape::pyramid, 14}});
static_assert(static_cast<std::size_t>(ElementType::pyramid14) + 1 == kinds.size());

Shape shape_of(const ElementArray& elements) { return kinds[static_cast<int>(elements.type)].shape; }
int nodes_in(const ElementArray& elements) { return kinds[static_cast<int>(elements.type)].nodes; }

std::string place_of(const Comm& comm, std::string_view member) {
  return comm.size() == 1 ? fmt::format("MeshArrays::{}", member)
                          : fmt::format("MeshArrays::{} on rank {}", member, comm.rank());
}

int agreed_dimension(const Comm& comm, const MeshArrays& arrays) {
  const bool absent = arrays.dimension == 0 && arrays.coordinates.empty() && arrays.elements.empty();
  if (!absent && arrays.dimension != 2 && arrays.dimension != 3)
    throw InputError("{} must be 2 or 3, not {}.", place_of(comm, "dimension"), arrays.dimension);
  const int dimension = comm.max(arrays.dimension);
  if (dimension == 0) throw InputError("MeshArrays is empty on every rank. At least one must pass a mesh.");
  if (!absent && arrays.dimension != dimension) {
    throw InputError("{} is {}, but another rank's is {}.", place_of(comm, "dimension"), arrays.dimension,
                     dimension);
  }
  return dimension;
}

Array<Point> points_of(const Comm& comm, const std::vector<double>& coordinates, int dimension) {
  if (coordinates.size() % dimension != 0) {
    throw InputError("{} has {}, but each vertex needs {}.", place_of(comm, "coordinates"),
                     counted(std::ssize(coordinates), "number"), dimension);
  }
  Array<Point> points(checked_count(coordinates.size() / dimension, "vertices"), Point{});
  for (std::size_t i = 0; i < coordinates.size(); ++i) {
    if (!std::isfinite(coordinates[i])) {
      throw InputError("{} must be a finite number, not {}.",
                       place_of(comm, fmt::format("coordinates[{}]", i)), coordinates[i]);
    }
    points[i / dimension][i % dimension] = coordinates[i];
  }
  return points;
}

void check_elements(const std::string& place, const ElementArray& elements, int dimension,
                    GlobalIndex vertices) {
  if (elements.type > ElementType::pyramid14)
    throw InputError("{} has the type {}, which is no ElementType.", place, static_cast<int>(elements.type));
  const ShapeInfo& shape = info(shape_of(elements));
  if (shape.dimension != dimension && shape.dimension != dimension - 1) {
    throw InputError("{} has {}, which are neither cells nor facets of a {}D mesh.", place, shape.plural,
                     dimension);
  }
  if (shape.dimension < dimension && elements.group.empty()) {
    throw InputError("{} has {}, which are facets of a {}D mesh, but no group. Name their boundary.", place,
                     shape.plural, dimension);
  }
  if (elements.vertices.size() % nodes_in(elements) != 0) {
    throw InputError("{} has {}, but each {} needs {}.", place,
                     counted(std::ssize(elements.vertices), "vertex", "vertices"), shape.name,
                     nodes_in(elements));
  }
  const auto stray = std::ranges::find_if(
      elements.vertices, [&](std::int64_t vertex) { return vertex < 0 || vertex >= vertices; });
  if (stray != elements.vertices.end()) {
    throw InputError("{}: {} {} has the vertex {}, but the mesh has {}, which count from 0.", place,
                     shape.name, (stray - elements.vertices.begin()) / nodes_in(elements), *stray,
                     counted(vertices, "vertex", "vertices"));
  }
}

using GroupKey = std::pair<int, std::string>;  ///< dimension and name

GroupKey key_of(const ElementArray& elements) { return {dimension_of(shape_of(elements)), elements.group}; }

/// Gives the slice the groups of all ranks, and returns the label of each.
std::map<GroupKey, Index> gather_groups(const Comm& comm, const MeshArrays& arrays, mesh::MeshSlice& slice) {
  struct Header {
    int dimension;
    Index length;
  };
  std::map<GroupKey, Index> labels;
  for (const ElementArray& elements : arrays.elements) labels.try_emplace(key_of(elements));
  std::vector<Header> headers;
  std::string names;
  for (const auto& [key, label] : labels) {
    headers.push_back({key.first, count_of(key.second)});
    names += key.second;
  }
  const std::vector<char> letters = comm.all_gather(names);
  auto next = letters.begin();
  for (const Header& header : comm.all_gather(headers)) {
    labels.try_emplace({header.dimension, {next, next + header.length}});
    next += header.length;
  }

  for (auto& [key, label] : labels) {
    label = count_of(slice.labels);
    slice.labels.emplace_back();
    if (key.second.empty()) continue;
    slice.labels.back().add(count_of(slice.groups));
    slice.groups.push_back({key.first, {}, key.second});
  }
  return labels;
}

}  // namespace

ElementType element_type(Shape shape, int nodes) {
  return static_cast<ElementType>(
      std::ranges::find_if(kinds,
                           [&](const Kind& kind) { return kind.shape == shape && kind.nodes == nodes; }) -
      kinds.begin());
}

mesh::MeshSlice slice_of(const Comm& comm, const MeshArrays& arrays, io::NodeConvention convention) {
  mesh::MeshSlice slice;
  slice.name = "the passed mesh";
  slice.dimension = agreed_dimension(comm, arrays);
  slice.points = points_of(comm, arrays.coordinates, slice.dimension);

  const auto vertices = comm.sum<GlobalIndex>(count_of(slice.points));
  GlobalIndex cells = 0;
  std::size_t corners = 0;
  for (std::size_t i = 0; i < arrays.elements.size(); ++i) {
    const ElementArray& elements = arrays.elements[i];
    check_elements(place_of(comm, fmt::format("elements[{}]", i)), elements, slice.dimension, vertices);
    const Shape shape = shape_of(elements);
    if (dimension_of(shape) == slice.dimension) cells += std::ssize(elements.vertices) / nodes_in(elements);
    corners += elements.vertices.size();
  }
  checked_count(corners, "element corners");
  if (comm.sum(cells) == 0)
    throw InputError("MeshArrays::elements has no {}D cells on any rank.", slice.dimension);

  const std::map<GroupKey, Index> labels = gather_groups(comm, arrays, slice);
  GlobalIndex number = comm.offset(cells);
  for (const ElementArray& elements : arrays.elements) {
    mesh::Block<GlobalIndex>& block = slice.blocks[shape_of(elements)];
    const bool is_cell = dimension_of(block.shape) == slice.dimension;
    const Index label = labels.at(key_of(elements));
    for (std::size_t first = 0; first < elements.vertices.size(); first += nodes_in(elements))
      block.add(std::span(elements.vertices).subspan(first, block.corners()), is_cell ? number++ : 0, label);
    if (nodes_in(elements) == block.corners() || elements.vertices.empty()) continue;
    NodeOrder order = io::node_order(convention, block.shape);
    order.size = nodes_in(elements);
    Array<GlobalIndex>& nodes = mesh::nodes_of_kind(slice.second_order, block.shape, order);
    nodes.insert(nodes.end(), elements.vertices.begin(), elements.vertices.end());
  }
  return slice;
}

}  // namespace weft::api
