#include "partition/bisection.hpp"

#include <cmath>
#include <unordered_map>

#include "base/sort.hpp"
#include "mesh/curvature.hpp"
#include "mesh/node_keys.hpp"

namespace weft::partition {
namespace {

/// The last passes would only chase a few cells that the closure has left a little too large.
constexpr int most_passes = 16;

constexpr int edge_between(int a, int b) { return a > b ? a * (a - 1) / 2 + b : b * (b - 1) / 2 + a; }

/// A cell or a tagged facet.
struct Simplex {
  std::array<Index, 4> vertices;
  int corners;
  Index origin;  ///< its place in the block of the coarse mesh
  Index bends;   ///< the place of its edges' displacements, or -1 if it is straight
  float size;
  int halvings;  ///< that it must still have
};

using EdgePoints = std::array<Point, 6>;
/// The new vertex on each edge, or -1.
using Midpoints = std::array<Index, 6>;
using EdgeIds = std::array<GlobalIndex, 2>;

/// Takes marked edges to the ranks that have their first vertex.
class EdgePost {
 public:
  /// `shared` has the ids of this rank's vertices that others may have too. Collective.
  EdgePost(const Comm& comm, const Array<GlobalIndex>& shared) : comm_(comm) {
    const Router router(comm, tabulated(shared.size(), [&](std::size_t i) { return holder_of(shared[i]); }));
    subscribers_ = router.send(
        tabulated(shared.size(), [&](std::size_t i) { return Subscriber{shared[i], comm.rank()}; }));
    std::ranges::sort(subscribers_, {}, &Subscriber::id);
  }

  Array<EdgeIds> deliver(const Array<EdgeIds>& edges) const {
    const Array<EdgeIds> held =
        Router(comm_, tabulated(edges.size(), [&](std::size_t i) { return holder_of(edges[i][0]); }))
            .send(edges);
    Array<EdgeIds> copies;
    Array<int> ranks;
    for (const EdgeIds& edge : held) {
      for (const Subscriber& subscriber :
           std::ranges::equal_range(subscribers_, edge[0], {}, &Subscriber::id)) {
        copies.push_back(edge);
        ranks.push_back(subscriber.rank);
      }
    }
    return Router(comm_, ranks).send(copies);
  }

 private:
  struct Subscriber {
    GlobalIndex id;
    int rank;
  };

  int holder_of(GlobalIndex id) const { return static_cast<int>(id % comm_.size()); }

  const Comm& comm_;
  Array<Subscriber> subscribers_;
};

class Bisection {
 public:
  Bisection(const Domain& domain, const Grading& grading)
      : comm_(domain.comm),
        mesh_(domain.mesh),
        total_(domain.total_rows),
        points_(mesh_.points),
        ids_(mesh_.vertex_ids),
        sizes_(grading.sizes),
        is_shared_(points_.size(), 0) {
    std::fill(is_shared_.begin() + mesh_.owned, is_shared_.end(), 1);
    for (const Index vertex : domain.halo.shared()) is_shared_[vertex] = 1;
    const Array<double> sizes = sizes_of_cells(mesh_);
    for (Index cell = 0; cell < count_of(sizes); ++cell)
      take(mesh_.cells().front(), cell, sizes[cell], grading.least_halvings[cell]);
    const mesh::Block<Index>& facets = mesh_.facets().front();
    for (Index facet = 0; facet < facets.size(); ++facet) {
      if (!mesh_.labels[facets.labels[facet]].groups.empty()) take(facets, facet, -HUGE_VAL, 0);
    }
  }

  /// Returns false if no cell wanted it.
  bool pass() {
    const Array<Index> coarse =
        selected(count_of(simplices_), [&](Index i) { return is_coarse(simplices_[i]); });
    if (!comm_.any(!coarse.empty())) return false;
    around_ = bucket_sort<Index>(count_of(simplices_), count_of(points_), [&](Index i, auto&& put) {
      for (int r = 0; r < simplices_[i].corners; ++r) put(simplices_[i].vertices[r], i);
    });
    midpoints_ = filled(simplices_.size(), Midpoints{-1, -1, -1, -1, -1, -1});
    edges_.clear();
    for (const Index i : coarse) mark_longest(i, (1U << simplices_[i].corners) - 1);
    close_across_ranks();
    add_vertices();
    const Array<Simplex> parents = std::exchange(simplices_, {});
    simplices_.reserve(parents.size() + 6 * edges_.size());
    for (std::size_t i = 0; i < parents.size(); ++i) split(parents[i], midpoints_[i]);
    return true;
  }

  mesh::MeshSlice result() const {
    mesh::MeshSlice slice{mesh_.name,
                          mesh_.dimension,
                          mesh_.groups,
                          mesh_.labels,
                          mesh::points_by_id(comm_, ids_, points_, total_),
                          {}};
    // Children follow each other, so their parent's number and their place among them put all cells in order.
    constexpr int sibling_bits = 22;
    GlobalIndex sibling = 0;
    for (std::size_t i = 0; i < simplices_.size(); ++i) {
      const Simplex& simplex = simplices_[i];
      const mesh::Block<Index>& block = is_cell(simplex) ? mesh_.cells().front() : mesh_.facets().front();
      sibling = i > 0 && simplices_[i - 1].origin == simplex.origin ? sibling + 1 : 0;
      std::array<GlobalIndex, 4> ids{};
      for (int r = 0; r < simplex.corners; ++r) ids[r] = ids_[simplex.vertices[r]];
      const auto key = static_cast<std::uint64_t>(block.numbers[simplex.origin]) << sibling_bits | sibling;
      slice.blocks[block.shape].add(std::span(ids).first(simplex.corners), static_cast<GlobalIndex>(key),
                                    block.labels[simplex.origin]);
      if (simplex.bends < 0 || !is_cell(simplex)) continue;
      for_each_edge(simplex, [&](int a, int b) {
        const Point& bend = bends_[simplex.bends][edge_between(a, b)];
        if (mesh::is_displaced(bend,
                               size_of(points_[simplex.vertices[a]]) + size_of(points_[simplex.vertices[b]])))
          slice.curvature.entries.push_back(
              {{std::min(ids[a], ids[b]), std::max(ids[a], ids[b]), -1, -1}, bend});
      });
    }
    number_in_order(slice.blocks[mesh_.cells().front().shape].numbers);
    return slice;
  }

 private:
  struct MarkedEdge {
    std::array<Index, 2> ends;  ///< the lower id first
    Point bend;
  };

  template <class Visit>
  static void for_each_edge(const Simplex& simplex, Visit&& visit) {
    for (int b = 1; b < simplex.corners; ++b) {
      for (int a = 0; a < b; ++a) visit(a, b);
    }
  }

  bool is_cell(const Simplex& simplex) const { return simplex.corners > mesh_.dimension; }

  void take(const mesh::Block<Index>& block, Index element, double size, int halvings) {
    if (!mesh_.owns(block[element])) return;
    Simplex& simplex = simplices_.emplace_back(
        Simplex{{-1, -1, -1, -1}, block.corners(), element, -1, static_cast<float>(size), halvings});
    std::ranges::copy(block[element], simplex.vertices.begin());
    if (!block.is_curved(element)) return;
    simplex.bends = count_of(bends_);
    EdgePoints& bends = bends_.emplace_back(EdgePoints{});
    for_each_edge(simplex, [&](int a, int b) {
      bends[edge_between(a, b)] = mesh_.curvature.at(
          mesh::node_key(corner_set({a, b}), [&](int r) { return ids_[simplex.vertices[r]]; }));
    });
  }

  bool is_coarse(const Simplex& simplex) const {
    double wanted = 0;
    for (int r = 0; r < simplex.corners; ++r) wanted += sizes_[simplex.vertices[r]] / simplex.corners;
    return simplex.halvings > 0 || simplex.size > wanted + 0.5;
  }

  /// The corners of the longest edge for which `counts(a, b)`, if there is one. Ids break a tie.
  template <class Counts>
  std::optional<std::pair<int, int>> longest_edge(const Simplex& simplex, Counts&& counts) const {
    std::optional<std::pair<int, int>> longest;
    std::tuple<double, GlobalIndex, GlobalIndex> best{};
    for_each_edge(simplex, [&](int a, int b) {
      if (!counts(a, b)) return;
      const Index from = simplex.vertices[a];
      const Index to = simplex.vertices[b];
      const Point chord = points_[to] - points_[from];
      const std::tuple key{dot(chord, chord), std::max(ids_[from], ids_[to]), std::min(ids_[from], ids_[to])};
      if (key < best) return;
      best = key;
      longest = {a, b};
    });
    return longest;
  }

  /// Among some of a simplex's corners, which are bits.
  void mark_longest(Index i, unsigned corners) {
    const auto edge =
        longest_edge(simplices_[i], [=](int a, int b) { return (corners >> a & corners >> b & 1) != 0; });
    if (edge && midpoints_[i][edge_between(edge->first, edge->second)] < 0)
      mark(simplices_[i].vertices[edge->first], simplices_[i].vertices[edge->second]);
  }

  /// Unless it is marked already, or this rank has no such edge.
  void mark(Index from, Index to) {
    if (ids_[to] < ids_[from]) std::swap(from, to);
    const Index vertex = count_of(points_) + count_of(edges_);
    std::optional<Point> bend;
    for (const Index i : around_[from]) {
      const Simplex& simplex = simplices_[i];
      const auto corner_of = [&](Index end) {
        return static_cast<int>(std::ranges::find(simplex.vertices, end) - simplex.vertices.begin());
      };
      if (corner_of(to) == 4) continue;
      const int edge = edge_between(corner_of(from), corner_of(to));
      if (midpoints_[i][edge] >= 0) return;
      midpoints_[i][edge] = vertex;
      bend = simplex.bends < 0 ? Point{} : bends_[simplex.bends][edge];
      touched_.emplace_back(i, 1U << corner_of(from) | 1U << corner_of(to));
    }
    if (bend) edges_.push_back({{from, to}, *bend});
  }

  void close() {
    while (!touched_.empty()) {
      const auto [i, ends] = touched_.back();
      touched_.pop_back();
      const int corners = simplices_[i].corners;
      mark_longest(i, (1U << corners) - 1);
      for (int third = 0; third < 4 && corners == 4; ++third) {
        if ((ends >> third & 1) == 0) mark_longest(i, ends | 1U << third);
      }
    }
  }

  void close_across_ranks() {
    close();
    if (comm_.size() == 1) return;
    std::unordered_map<GlobalIndex, Index> vertex_of;
    Array<GlobalIndex> shared;
    for (Index vertex = 0; vertex < count_of(ids_); ++vertex) {
      if (is_shared_[vertex] != 0 && around_.length(vertex) > 0)
        vertex_of[shared.emplace_back(ids_[vertex])] = vertex;
    }
    const EdgePost post(comm_, shared);
    for (std::size_t told = 0;; close()) {
      Array<EdgeIds> news;
      for (const auto& [ends, bend] : std::span(edges_).subspan(told)) {
        if (is_shared_[ends[0]] != 0 && is_shared_[ends[1]] != 0)
          news.push_back({ids_[ends[0]], ids_[ends[1]]});
      }
      if (!comm_.any(!news.empty())) return;
      for (const auto& [from, to] : post.deliver(news)) {
        if (vertex_of.contains(to)) mark(vertex_of.at(from), vertex_of.at(to));
      }
      told = edges_.size();
    }
  }

  void add_vertices() {
    const Array<GlobalIndex> places = mesh::rank_keys(
        comm_,
        tabulated(edges_.size(),
                  [&](std::size_t i) {
                    return mesh::NodeKey{ids_[edges_[i].ends[0]], ids_[edges_[i].ends[1]], -1, -1};
                  }),
        total_);
    checked_count(points_.size() + edges_.size(), "vertices");
    const double dimension = mesh_.dimension;
    for (std::size_t i = 0; i < edges_.size(); ++i) {
      const auto [a, b] = edges_[i].ends;
      ids_.push_back(total_ + places[i]);
      points_.push_back(0.5 * (points_[a] + points_[b]) + edges_[i].bend);
      sizes_.push_back(dimension *
                       std::log2((std::exp2(sizes_[a] / dimension) + std::exp2(sizes_[b] / dimension)) / 2));
      is_shared_.push_back(is_shared_[a] & is_shared_[b]);
    }
    total_ += 1 + comm_.max(places.empty() ? GlobalIndex{-1} : std::ranges::max(places));
  }

  // NOLINTNEXTLINE(misc-no-recursion): once for each marked edge
  void split(const Simplex& parent, const Midpoints& midpoints) {
    const auto edge = longest_edge(parent, [&](int a, int b) { return midpoints[edge_between(a, b)] >= 0; });
    if (!edge) return simplices_.push_back(parent);
    for (const auto& [kept, moved] : {*edge, {edge->second, edge->first}}) {
      Simplex child = parent;
      Midpoints left = midpoints;
      child.vertices[moved] = midpoints[edge_between(kept, moved)];
      child.size -= 1;
      child.halvings -= 1;
      for (int r = 0; r < parent.corners; ++r) {
        if (r != moved) left[edge_between(r, moved)] = -1;
      }
      if (parent.bends >= 0) {
        child.bends = count_of(bends_);
        bends_.push_back(halved(bends_[parent.bends], parent.corners, kept, moved));
      }
      split(child, left);
    }
  }

  /// The displacements of a child's edges that put it on its parent's quadratic map.
  static EdgePoints halved(EdgePoints bends, int corners, int kept, int moved) {
    const Point quarter = bends[edge_between(kept, moved)] = 0.25 * bends[edge_between(kept, moved)];
    for (int r = 0; r < corners; ++r) {
      if (r == kept || r == moved) continue;
      bends[edge_between(r, moved)] =
          0.5 * (bends[edge_between(r, moved)] + bends[edge_between(r, kept)]) - quarter;
    }
    return bends;
  }

  /// Replaces each number by its place among those of all ranks, from 1.
  void number_in_order(Array<GlobalIndex>& numbers) const {
    Array<std::uint64_t> keys(numbers.begin(), numbers.end());
    const Router router(comm_, sorting_ranks(comm_, keys, 32));
    keys = router.send(keys);
    const Array<Index> places = inverted(sort_keys(keys));
    const GlobalIndex first = 1 + comm_.offset(count_of(keys));
    numbers = router.reply(tabulated(places.size(), [&](std::size_t i) { return first + places[i]; }));
  }

  const Comm& comm_;
  const mesh::Mesh& mesh_;
  GlobalIndex total_;  ///< vertices
  Array<Point> points_;
  Array<GlobalIndex> ids_;
  Array<double> sizes_;
  Array<std::uint8_t> is_shared_;
  Array<Simplex> simplices_;
  Array<EdgePoints> bends_;

  // Of the pass at hand.
  Lists<Index> around_;  ///< the simplices at each vertex
  Array<Midpoints> midpoints_;
  Array<MarkedEdge> edges_;
  std::vector<std::pair<Index, unsigned>>
      touched_;  ///< simplices, each with the corners of a newly marked edge
};

}  // namespace

Array<double> sizes_of_cells(const mesh::Mesh& mesh) {
  const mesh::Block<Index>& cells = mesh.cells().front();
  return tabulated(cells.size(), [&](Index cell) {
    const auto edge = [&](int r) {
      return r <= mesh.dimension ? mesh.points[cells[cell][r]] - mesh.points[cells[cell][0]] : Point{0, 0, 1};
    };
    return std::log2(std::abs(dot(cross(edge(1), edge(2)), edge(3))) / (mesh.dimension == 3 ? 6 : 2));
  });
}

mesh::MeshSlice bisect(const Domain& domain, const Grading& grading) {
  Bisection bisection(domain, grading);
  for (int pass = 0; pass < most_passes && bisection.pass(); ++pass) {
  }
  return bisection.result();
}

}  // namespace weft::partition
