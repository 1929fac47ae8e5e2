#include "mesh/curvature.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "mesh/cell.hpp"

namespace weft::mesh {
namespace {

void add_element(const SecondOrderBlock& block, const GlobalIndex* ids, std::span<const Point> points,
                 Curvature& curvature) {
  const int corners = corners_of(block.shape);
  double size = 0;
  for (int r = 0; r < corners; ++r) size = std::max(size, size_of(points[r]));
  const NodePoints displacements = displacements_of(block.shape, block.order, points);
  const NodeOrder& complete = quadratic_nodes(block.shape);
  for (int k = corners; k < complete.size; ++k) {
    if (is_displaced(displacements[k], size))
      curvature.entries.push_back(
          {node_key(complete.parents[k], [&](int r) { return ids[r]; }), displacements[k]});
  }
}

}  // namespace

NodePoints displacements_of(Shape shape, const NodeOrder& order, std::span<const Point> points) {
  const int corners = corners_of(shape);
  NodePoints listed;
  for (int k = corners; k < order.size; ++k) listed[k] = displacement_of(points, k, order.parents[k]);

  NodePoints displacements{};
  const NodeOrder& complete = quadratic_nodes(shape);
  for (int place = corners; place < complete.size; ++place) {
    const CornerSet node = complete.parents[place];
    if (const int k = order.find(node); k < order.size) {
      displacements[place] = listed[k];
      continue;
    }
    // At the centre of a face or a cell, the serendipity function of each of its edges is 1/2 or 1/4.
    for (int k = corners; k < order.size; ++k) {
      const CornerSet edge = order.parents[k];
      if (std::popcount(edge) == 2 && (edge & node) == edge)
        displacements[place] = displacements[place] + 2.0 / std::popcount(node) * listed[k];
    }
  }
  return displacements;
}

// From differences, so that a cell far from the origin loses no digits.
Point displacement_of(std::span<const Point> nodes, int node, CornerSet parents) {
  Point sum{};
  for (unsigned left = parents; left != 0; left &= left - 1)
    sum = sum + (nodes[node] - nodes[std::countr_zero(left)]);
  return 1.0 / std::popcount(parents) * sum;
}

// Text with 16 digits is off by a few units of the last place.
bool is_displaced(const Point& displacement, double size) {
  return size_of(displacement) > 16 * std::numeric_limits<double>::epsilon() * size;
}

void find_curvature(const Comm& comm, MeshSlice& slice) {
  std::vector<SecondOrderBlock> blocks = std::exchange(slice.second_order, {});
  std::erase_if(blocks,
                [&](const SecondOrderBlock& block) { return dimension_of(block.shape) < slice.dimension; });
  if (!comm.any(!blocks.empty())) return;
  // A rank that is alone holds all the points.
  Array<GlobalIndex> wanted;
  for (const SecondOrderBlock& block : blocks) {
    if (comm.size() > 1) wanted.insert(wanted.end(), block.nodes.begin(), block.nodes.end());
  }
  const Array<Point> fetched = Lookup(comm, slice.points.size(), wanted)(slice.points);

  auto next = fetched.begin();
  for (const SecondOrderBlock& block : blocks) {
    for (std::size_t first = 0; first < block.nodes.size(); first += block.order.size) {
      NodePoints points;
      for (int k = 0; k < block.order.size; ++k)
        points[k] = comm.size() > 1 ? *next++ : slice.points[block.nodes[first + k]];
      add_element(block, &block.nodes[first], points, slice.curvature);
    }
  }
}

bool find_displacements(const Curvature& curvature, Shape shape, std::span<const GlobalIndex> corner_ids,
                        NodePoints& displacements) {
  const NodeOrder& nodes = quadratic_nodes(shape);
  bool any = false;
  for (int k = 0; k < nodes.size; ++k) {
    displacements[k] = k < corners_of(shape)
                           ? Point{}
                           : curvature.at(node_key(nodes.parents[k], [&](int r) { return corner_ids[r]; }));
    any |= displacements[k] != Point{};
  }
  return any;
}

Array<std::uint8_t> curved_elements(const Mesh& mesh, const Block<Index>& block) {
  // Most elements are away from the curved walls, and have no vertex that is the first of a key.
  Array<std::uint8_t> starts_key(mesh.points.size());
  std::ranges::transform(mesh.vertex_ids, starts_key.begin(), [&](GlobalIndex id) {
    return std::ranges::binary_search(mesh.curvature.entries, id, {},
                                      [](const Curvature::Entry& entry) { return entry.key[0]; });
  });
  Array<std::uint8_t> curved(block.size(), 0);
#pragma omp parallel for
  for (Index element = 0; element < block.size(); ++element) {
    if (std::ranges::none_of(block[element], [&](Index vertex) { return starts_key[vertex] != 0; })) continue;
    std::array<GlobalIndex, max_corners> ids{};
    std::ranges::transform(block[element], ids.begin(),
                           [&](Index vertex) { return mesh.vertex_ids[vertex]; });
    NodePoints displacements;
    curved[element] = find_displacements(mesh.curvature, block.shape, ids, displacements) ? 1 : 0;
  }
  return curved;
}

}  // namespace weft::mesh
