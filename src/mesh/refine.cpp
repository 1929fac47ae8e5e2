#include "mesh/refine.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <tuple>

#include "base/router.hpp"
#include "base/sort.hpp"
#include "mesh/cell.hpp"
#include "mesh/children.hpp"
#include "mesh/curvature.hpp"
#include "mesh/validity.hpp"
#include "mesh/vertex_set.hpp"

namespace weft::mesh {
namespace {

int shortest_diagonal(const std::array<Point, max_corners>& p) {
  const auto span = [&](int diagonal) {
    return length((p[1 + diagonal] - p[1 + (diagonal + 1) % 3]) - (p[1 + (diagonal + 2) % 3] - p[0]));
  };
  return std::ranges::min({0, 1, 2}, {}, span);
}

using Corners = std::array<Index, max_corners>;
using CornerPoints = std::array<Point, max_corners>;

/// The corners that a node lies between, in order of their vertices.
struct SortedParents {
  SortedParents(CornerSet node, const Corners& vertices) {
    for (unsigned left = node; left != 0; left &= left - 1) corners[count++] = std::countr_zero(left);
    std::ranges::sort(all(), {}, [&](int r) { return vertices[r]; });
  }
  std::span<int> all() { return std::span(corners).first(count); }

  std::array<int, max_corners> corners{};
  int count = 0;
};

/// The two vertices that name a node: the ends of its edge, or of the diagonal from its lowest parent.
std::pair<Index, Index> name_of_node(Shape shape, CornerSet node, const Corners& vertices) {
  const unsigned others = node & (node - 1U);
  if ((others & (others - 1)) == 0)
    return std::minmax(vertices[std::countr_zero(node)],
                       vertices[std::countr_zero(others != 0 ? others : node)]);
  SortedParents parents(node, vertices);
  const int lowest = parents.corners[0];
  const auto distance = [&](int r) {
    return length(reference_corner(shape, r) - reference_corner(shape, lowest));
  };
  return {vertices[lowest], vertices[std::ranges::max(parents.all(), {}, distance)]};
}

/// The sum rounds alike in every element.
Point middle_of(CornerSet node, const Corners& vertices, const CornerPoints& points) {
  SortedParents parents(node, vertices);
  Point sum{};
  for (const int r : parents.all()) sum = sum + points[r];
  return 1.0 / parents.count * sum;
}

/// Numbers the vertices that splitting a slice's elements leaves, in order of their names. The old ones are
/// numbered as in a `VertexSet`.
class Offspring {
 public:
  Offspring(const Blocks<GlobalIndex>& blocks, const VertexSet& set) {
    std::vector<Lists<Index>> found;
    for (const Block<GlobalIndex>& block : blocks) {
      if (block.size() == 0) continue;
      const NodeOrder& nodes = quadratic_nodes(block.shape);
      found.push_back(bucket_sort<Index>(block.size(), count_of(set.ids()), [&](Index element, auto&& put) {
        Corners vertices{};
        std::ranges::transform(block[element], vertices.begin(), std::cref(set));
        for (int k = block.corners(); k < nodes.size; ++k)
          std::apply(put, name_of_node(block.shape, nodes.parents[k], vertices));
      }));
    }
    opposites_.starts.resize(set.ids().size() + 1);
    opposites_.items = collected<Index>(count_of(set.ids()), [&](Index lowest, Array<Index>& distinct) {
      const Index first = count_of(distinct);
      distinct.push_back(lowest);
      for (const Lists<Index>& lists : found)
        distinct.insert(distinct.end(), lists[lowest].begin(), lists[lowest].end());
      std::sort(distinct.begin() + first, distinct.end());
      distinct.erase(std::unique(distinct.begin() + first, distinct.end()), distinct.end());
      opposites_.starts[lowest + 1] = count_of(distinct) - first;
    });
    accumulate(opposites_.starts, "vertices");
  }

  Index size() const { return count_of(opposites_.items); }

  Index operator[](std::pair<Index, Index> name) const {
    Index number = opposites_.starts[name.first];
    for (const Index other : opposites_[name.first]) number += other < name.second ? 1 : 0;
    return number;
  }

  Array<Parents> parents(const Array<GlobalIndex>& ids) const {
    Array<Parents> all(size());
    parallel_for(opposites_.size(), [&](Index lowest) {
      for (Index number = opposites_.starts[lowest]; const Index other : opposites_[lowest])
        all[number++] = {ids[lowest], ids[other]};
    });
    return all;
  }

 private:
  Lists<Index> opposites_;  ///< of each lowest parent
};

/// A curved node of a fine cell, until the cell's corners have their ids.
struct CurvedNode {
  Shape shape;
  CornerSet parents;
  Index cell;
  Point displacement;
};

/// A rank's elements after the split. Their corners index the two lists of vertices.
struct FineMesh {
  Blocks<GlobalIndex> blocks;
  Array<Parents> parents;
  Array<Point> points;
  Array<CurvedNode> curved_nodes;
};

struct CoarseMesh {
  CoarseMesh(const Comm& comm, const MeshSlice& the_slice)
      : slice(the_slice),
        set(slice.blocks),
        points(Lookup(comm, slice.points.size(), set.ids())(slice.points)),
        curvature(slice.curvature.fetch(comm, set.ids(), comm.sum<GlobalIndex>(count_of(slice.points)))),
        offspring(slice.blocks, set) {}

  const MeshSlice& slice;
  VertexSet set;
  Array<Point> points;
  Curvature curvature;
  Offspring offspring;
};

using ShapeCounts = std::array<Index, all_shapes.size()>;

/// Splits consecutive elements of a block, on one thread.
class Splitter {
 public:
  /// `next` has the place of the first child of each shape. `placed` flags the fine vertices that have a
  /// point.
  Splitter(const CoarseMesh& coarse, const Block<GlobalIndex>& block, FineMesh& fine, ShapeCounts next,
           std::span<std::uint8_t> placed)
      : coarse_(coarse), block_(block), fine_(fine), next_(next), placed_(placed) {}

  Array<CurvedNode> curved_nodes;

  void split(Index element) {
    const Shape shape = block_.shape;
    Corners vertices{};
    CornerPoints points{};
    for (int r = 0; r < corners_of(shape); ++r)
      points[r] = coarse_.points[vertices[r] = coarse_.set(block_[element][r])];
    const bool curved = !coarse_.curvature.empty() &&
                        find_displacements(coarse_.curvature, shape, block_[element], displacements_);
    const bool is_curved_cell = curved && dimension_of(shape) == coarse_.slice.dimension;
    if (is_curved_cell) place_nodes(shape, block_.numbers[element], points);

    const NodeOrder& nodes = quadratic_nodes(shape);
    for (int k = 0; k < nodes.size; ++k) {
      const CornerSet node = nodes.parents[k];
      const Index vertex = vertex_of_[node] = coarse_.offspring[name_of_node(shape, node, vertices)];
      const std::atomic_ref placed(placed_[vertex]);
      if (placed.load(std::memory_order_relaxed) != 0 || placed.exchange(1) != 0) continue;
      const Point middle = middle_of(node, vertices, points);
      fine_.points[vertex] = curved ? middle + displacements_[k] : middle;
    }

    auto number = static_cast<std::uint64_t>(block_.numbers[element]) * 10;
    for (const Child& child : variants_[shape == Shape::tetrahedron ? shortest_diagonal(points) : 0]) {
      Block<GlobalIndex>& children = fine_.blocks[child.shape];
      const Index place = next_[static_cast<int>(child.shape)]++;
      std::ranges::transform(child.nodes, &children.vertices[place * child.nodes.size()],
                             [&](CornerSet node) { return vertex_of_[node]; });
      children.numbers[place] = static_cast<GlobalIndex>(number++);
      children.labels[place] = block_.labels[element];
      if (is_curved_cell) bend(shape, child, place, size_of(points[0]));
    }
  }

 private:
  /// Sets the offsets of a curved cell's nodes from its first corner, and checks it.
  void place_nodes(Shape shape, GlobalIndex number, const CornerPoints& corners) {
    const NodeOrder& nodes = quadratic_nodes(shape);
    NodePoints positions;
    for (int k = 0; k < nodes.size; ++k) {
      offsets_[k] = displacements_[k];
      for (int r = 1; r < corners_of(shape); ++r) {
        if (has_corner(nodes.parents[k], r))
          offsets_[k] = offsets_[k] + 1.0 / std::popcount(nodes.parents[k]) * (corners[r] - corners[0]);
      }
      positions[k] = corners[0] + offsets_[k];
    }
    if (coarse_.slice.lineage.empty()) check_curved_cell(coarse_.slice.name, shape, number, positions, true);
  }

  /// Puts the nodes of a fine cell on the map of its parent.
  void bend(Shape shape, const Child& child, Index cell, double distance_from_origin) {
    const NodeOrder& nodes = quadratic_nodes(child.shape);
    for (int k = corners_of(child.shape); k < nodes.size; ++k) {
      const double share = 1.0 / std::popcount(nodes.parents[k]);
      ReferencePoint at{};
      Point straight{};
      for (int r = 0; r < corners_of(child.shape); ++r) {
        if (!has_corner(nodes.parents[k], r)) continue;
        const int corner = quadratic_nodes(shape).find(child.nodes[r]);
        at = at + share * reference_node(shape, corner);
        straight = straight + share * offsets_[corner];
      }
      const auto [place, is_new] = values_.try_emplace({shape, at});
      if (is_new) place->second = basis_at(shape, 2, at).value;
      Point curved{};
      for (int r = 0; r < nodes_of(shape, 2); ++r) curved = curved + place->second[r] * offsets_[r];
      if (is_displaced(curved - straight, distance_from_origin + size_of(offsets_[1]) + size_of(curved)))
        curved_nodes.push_back({child.shape, nodes.parents[k], cell, curved - straight});
    }
  }

  const CoarseMesh& coarse_;
  const Block<GlobalIndex>& block_;
  FineMesh& fine_;
  ShapeCounts next_;
  std::span<std::uint8_t> placed_;
  std::array<std::vector<Child>, 3> variants_{children_of(block_.shape, 0), children_of(block_.shape, 1),
                                              children_of(block_.shape, 2)};
  std::map<std::pair<Shape, ReferencePoint>, NodeWeights> values_;  ///< of the shape functions

  // Of the element at hand.
  NodePoints displacements_{}, offsets_{};
  std::array<Index, 1U << max_corners> vertex_of_{};  ///< each node
};

/// Adds the children of so many elements to the counts.
ShapeCounts with_children(ShapeCounts counts, Shape shape, std::size_t elements) {
  for (const Child& child : children_of(shape)) {
    Index& count = counts[static_cast<int>(child.shape)];
    count = checked_count(count + elements, "elements");
  }
  return counts;
}

FineMesh split_elements(const CoarseMesh& coarse) {
  FineMesh fine{{}, coarse.offspring.parents(coarse.set.ids()), Array<Point>(coarse.offspring.size()), {}};
  ShapeCounts counts{};
  for (const Block<GlobalIndex>& block : coarse.slice.blocks)
    counts = with_children(counts, block.shape, block.size());
  for (Block<GlobalIndex>& block : fine.blocks) {
    const std::size_t count = counts[static_cast<int>(block.shape)];
    block = {block.shape, Array<GlobalIndex>(count * block.corners()), Array<GlobalIndex>(count),
             Array<Index>(count)};
  }

  Array<std::uint8_t> placed = filled<std::uint8_t>(fine.points.size(), 0);
  counts = {};
  for (const Block<GlobalIndex>& block : coarse.slice.blocks) {
    if (block.size() == 0) continue;
    std::vector<Array<CurvedNode>> curved(pieces_for(block.size()));
    for_each_piece(block.size(), count_of(curved), [&](int piece, Index begin, Index end) {
      Splitter splitter(coarse, block, fine, with_children(counts, block.shape, begin), placed);
      for (Index element = begin; element < end; ++element) splitter.split(element);
      curved[piece] = std::move(splitter.curved_nodes);
    });
    for (const Array<CurvedNode>& nodes : curved)
      fine.curved_nodes.insert(fine.curved_nodes.end(), nodes.begin(), nodes.end());
    counts = with_children(counts, block.shape, block.size());
  }
  return fine;
}

/// Gives each fine vertex to the rank that holds its lowest parent, and turns the corners into ids.
void number_across_ranks(const Comm& comm, GlobalIndex coarse_vertices, FineMesh& fine) {
  const Router router(comm, tabulated(fine.parents.size(), [&](std::size_t i) {
                        return even_holder(comm, coarse_vertices, fine.parents[i][0]);
                      }));
  const Array<Parents> names = router.send(fine.parents);
  const Share held = even_share(comm, coarse_vertices);
  Lists<Index> by_parent = bucket_sort<Index>(count_of(names), static_cast<Index>(held.count),
                                              [&](Index i, auto&& put) { put(names[i][0] - held.first, i); });
  parallel_for(by_parent.size(), [&](Index parent) {
    std::ranges::sort(by_parent[parent], {}, [&](Index i) { return names[i][1]; });
  });

  Array<Index> distinct;
  Array<GlobalIndex> ids(names.size());
  for (const Index i : by_parent.items) {
    if (distinct.empty() || names[distinct.back()] != names[i]) distinct.push_back(i);
    ids[i] = std::ssize(distinct) - 1;
  }
  fine.parents = permuted(names, distinct);
  fine.points = permuted(router.send(fine.points), distinct);
  const GlobalIndex first = comm.offset(std::ssize(distinct));
  for (GlobalIndex& id : ids) id += first;
  ids = router.reply(ids);
  for (Block<GlobalIndex>& block : fine.blocks)
    parallel_for(block.vertices.size(), [&](std::size_t i) { block.vertices[i] = ids[block.vertices[i]]; });
}

/// A router that keeps the order of a list and evens out its pieces.
Router evening(const Comm& comm, Index count) {
  const GlobalIndex first = comm.offset(count);
  const auto total = comm.sum<GlobalIndex>(count);
  Array<int> ranks(count);
  for (Index i = 0; i < count; ++i) ranks[i] = even_holder(comm, total, first + i);
  return {comm, ranks};
}

}  // namespace

void spread_evenly(const Comm& comm, MeshSlice& slice) {
  if (comm.size() == 1) return;
  slice.points = evening(comm, count_of(slice.points)).send(slice.points);
  for (Block<GlobalIndex>& block : slice.blocks) {
    const Router router = evening(comm, block.size());
    block = {block.shape, router.send(block.vertices, block.corners()), router.send(block.numbers),
             router.send(block.labels)};
  }
}

void refine(const Comm& comm, MeshSlice& slice) {
  spread_evenly(comm, slice);
  FineMesh fine = split_elements({comm, slice});
  slice.blocks = {};
  if (comm.size() > 1) number_across_ranks(comm, comm.sum<GlobalIndex>(count_of(slice.points)), fine);
  slice.blocks = std::move(fine.blocks);
  slice.points = std::move(fine.points);
  slice.lineage.push_back(std::move(fine.parents));
  slice.curvature = {};
  for (const CurvedNode& node : fine.curved_nodes) {
    const std::span<const GlobalIndex> corners = slice.blocks[node.shape][node.cell];
    slice.curvature.entries.push_back(
        {node_key(node.parents, [&](int r) { return corners[r]; }), node.displacement});
  }
}

}  // namespace weft::mesh
