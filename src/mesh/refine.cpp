#include "mesh/refine.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/router.hpp"
#include "base/sort.hpp"
#include "mesh/element.hpp"
#include "mesh/vertex_set.hpp"

namespace weft {
namespace {

/// A node of a refined element, as the set of corners whose mean it is.
using FineNode = unsigned;

struct Child {
  Shape shape;
  std::vector<FineNode> nodes;
};

/// The copy of a cell at half its size in one of its corners. Its nodes are the middles of the smallest edges
/// and faces that reach that corner.
Child corner_child(Shape shape, int corner) {
  Child child{shape, {}};
  for (int r = 0; r < corners_of(shape); ++r) {
    const Basis middle =
        basis_at(shape, 0.5 * (reference_corner(shape, corner) + reference_corner(shape, r)));
    FineNode node = 0;
    for (int s = 0; s < corners_of(shape); ++s) node |= middle.value[s] > 0.1 ? 1U << s : 0;
    child.nodes.push_back(corner == r ? 1U << r : node);
  }
  return child;
}

/// A tetrahedron's inner octahedron is cut along one of three diagonals.
std::vector<Child> children_of(Shape shape, int diagonal) {
  std::vector<Child> children;
  children.reserve(10);
  for (int corner = 0; corner < corners_of(shape); ++corner) children.push_back(corner_child(shape, corner));
  const auto edge = [](int a, int b) { return 1U << a | 1U << b; };
  if (shape == Shape::triangle) children.push_back({shape, {edge(0, 1), edge(1, 2), edge(2, 0)}});
  if (shape == Shape::prism) {
    for (const int a : {0, 3}) {
      children.push_back({shape,
                          {edge(a, a + 1), edge(a + 1, a + 2), edge(a + 2, a), 9 * edge(0, 1), 9 * edge(1, 2),
                           9 * edge(2, 0)}});
    }
  }
  if (shape == Shape::tetrahedron) {
    const int a = 1 + diagonal;
    const int b = 1 + a % 3;
    const int c = 1 + b % 3;
    const std::array ring{edge(0, b), edge(0, c), edge(a, c), edge(a, b)};
    for (int k = 0; k < 4; ++k)
      children.push_back({shape, {edge(0, a), edge(b, c), ring[k], ring[(k + 1) % 4]}});
  }
  if (shape == Shape::pyramid) {
    constexpr FineNode base = 15;
    children.push_back({shape, {edge(3, 4), edge(2, 4), edge(1, 4), edge(0, 4), base}});
    for (int a = 0; a < 4; ++a)
      children.push_back(
          {Shape::tetrahedron, {edge(a, (a + 1) % 4), edge(a, 4), edge((a + 1) % 4, 4), base}});
  }
  return children;
}

int shortest_diagonal(const std::array<Point, max_corners>& p) {
  const auto span = [&](int diagonal) {
    return length((p[1 + diagonal] - p[1 + (diagonal + 1) % 3]) - (p[1 + (diagonal + 2) % 3] - p[0]));
  };
  return std::ranges::min({0, 1, 2}, {}, span);
}

/// A vertex of the fine mesh. Two parents name it: the ends of its edge, or of the diagonal from the lowest
/// parent.
struct Offspring {
  GlobalIndex lowest, opposite;
  Point point;
};

Offspring offspring_of(Shape shape, FineNode node, std::span<const GlobalIndex> ids,
                       const std::array<Point, max_corners>& points) {
  std::array<int, max_corners> all{};
  const std::span parents(all.data(), std::popcount(node));
  for (int r = 0, count = 0; r < corners_of(shape); ++r) {
    if ((node >> r & 1U) != 0) parents[count++] = r;
  }
  std::ranges::sort(parents, {}, [&](int r) { return ids[r]; });  // The sum below rounds alike in every cell.
  Point sum{};
  for (const int r : parents) sum = sum + points[r];
  const auto distance = [&](int r) {
    return length(reference_corner(shape, r) - reference_corner(shape, parents[0]));
  };
  return {ids[parents[0]], ids[std::ranges::max(parents, {}, distance)], 1.0 / count_of(parents) * sum};
}

/// The fine elements, whose corners index `wanted`.
Blocks<GlobalIndex> split_elements(const Comm& comm, const MeshSlice& slice, Array<Offspring>& wanted) {
  const VertexSet set(slice.blocks);
  const Array<Point> coordinates = Lookup(comm, slice.points.size(), set.ids())(slice.points);
  Blocks<GlobalIndex> fine;
  for (const Block<GlobalIndex>& block : slice.blocks) {
    const std::array variants{children_of(block.shape, 0), children_of(block.shape, 1),
                              children_of(block.shape, 2)};
    std::array<GlobalIndex, 1U << max_corners> place_of{};
    place_of.fill(-1);
    for (Index element = 0; element < block.size(); ++element) {
      std::array<Point, max_corners> points{};
      std::ranges::transform(block[element], points.begin(),
                             [&](GlobalIndex id) { return coordinates[set(id)]; });
      const GlobalIndex first = std::ssize(wanted);
      auto number = static_cast<std::uint64_t>(block.numbers[element]) * 10;
      for (const Child& child : variants[block.shape == Shape::tetrahedron ? shortest_diagonal(points) : 0]) {
        std::array<GlobalIndex, max_corners> corners{};
        std::ranges::transform(child.nodes, corners.begin(), [&](FineNode node) {
          if (place_of[node] < first) {
            place_of[node] = std::ssize(wanted);
            wanted.push_back(offspring_of(block.shape, node, block[element], points));
          }
          return place_of[node];
        });
        fine[child.shape].add(std::span(corners).first(child.nodes.size()),
                              static_cast<GlobalIndex>(number++), block.labels[element]);
      }
    }
  }
  return fine;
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
  Array<Offspring> wanted;
  slice.blocks = split_elements(comm, slice, wanted);

  // The rank that holds a fine vertex's lowest parent numbers it.
  const auto coarse = comm.sum<GlobalIndex>(count_of(slice.points));
  Array<int> holders(wanted.size());
  std::ranges::transform(wanted, holders.begin(),
                         [&](const Offspring& one) { return even_holder(comm, coarse, one.lowest); });
  const Router router(comm, holders);
  wanted = router.send(wanted);
  const GlobalIndex first_held = even_share(comm, coarse).first;
  Lists<Index> by_parent = dealt<Index>(count_of(wanted), count_of(slice.points),
                                        [&](Index i, auto&& put) { put(wanted[i].lowest - first_held, i); });

  slice.points.clear();
  Array<Parents>& parents = slice.lineage.emplace_back();
  Array<GlobalIndex> ids(wanted.size());
  for (Index parent = 0; parent < by_parent.size(); ++parent) {
    std::ranges::sort(by_parent[parent], {}, [&](Index i) { return wanted[i].opposite; });
    GlobalIndex last = -1;
    for (const Index i : by_parent[parent]) {
      if (std::exchange(last, wanted[i].opposite) != wanted[i].opposite) {
        slice.points.push_back(wanted[i].point);
        parents.push_back({wanted[i].lowest, wanted[i].opposite});
      }
      ids[i] = std::ssize(slice.points) - 1;
    }
  }
  const GlobalIndex first = comm.offset(std::ssize(slice.points));
  for (GlobalIndex& id : ids) id += first;
  ids = router.reply(ids);
  for (Block<GlobalIndex>& block : slice.blocks) {
    for (GlobalIndex& vertex : block.vertices) vertex = ids[vertex];
  }
}

}  // namespace weft
