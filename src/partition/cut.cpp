#include "partition/cut.hpp"

#include <map>
#include <set>

#include "base/disjoint_sets.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "mesh/curvature.hpp"
#include "mesh/node_keys.hpp"

namespace weft::partition {
namespace {

class Cutting {
 public:
  Cutting(const Domain& domain, std::span<const Cut> cuts)
      : domain_(domain), mesh_(domain.mesh), cuts_(cuts) {
    find_corners();
    match_sides();
    settle_fans();
  }

  bool cuts_anything() const { return domain_.comm.any(!parted_.empty() || !on_cuts_.empty()); }

  mesh::MeshSlice result() {
    mesh::MeshSlice slice{mesh_.name, mesh_.dimension, mesh_.groups, mesh_.labels, {}, {}};
    slice.points = copy_vertices();
    add_cells(slice);
    add_facets(slice);
    return slice;
  }

 private:
  using CellId = std::pair<Shape, Index>;
  struct Corner {
    Index vertex;
    CellId cell;
    auto operator<=>(const Corner&) const = default;
  };
  struct SideId {
    CellId cell;
    int side;
    auto operator<=>(const SideId&) const = default;
  };
  /// A face between two regions that no cut parts, at one of its vertices.
  struct Link {
    Index vertex;
    std::array<SideId, 2> sides;  ///< the cell with the lower label first
  };
  /// A corner of a cell that goes to a copy of its vertex.
  struct Move {
    GlobalIndex vertex, cell_number, copy;
    Shape shape;
  };

  std::span<const Index> corners_of_cell(const CellId& cell) const {
    return mesh_.blocks[cell.first][cell.second];
  }
  GlobalIndex number_of(const CellId& cell) const { return mesh_.blocks[cell.first].numbers[cell.second]; }
  Index label_of(const CellId& cell) const { return mesh_.blocks[cell.first].labels[cell.second]; }
  Index place_of(const Corner& corner) const {
    return static_cast<Index>(std::ranges::lower_bound(corners_, corner) - corners_.begin());
  }
  bool is_candidate(Index vertex) const { return vertex >= 0 && candidates_[vertex] != 0; }

  Array<std::uint8_t> vertices_with(const std::function<bool(Index label)>& wanted) const {
    Array<std::uint8_t> marks(mesh_.points.size(), 0);
    for (const mesh::Block<Index>& block : mesh_.blocks) {
      for (Index first = 0, end = 0; first < block.size(); first = end) {
        end = block.end_of_run(first);
        if (!wanted(block.labels[first])) continue;
        for (const Index vertex : std::span(block[first].data(), block[end - 1].data() + block.nodes()))
          marks[vertex] = 1;
      }
    }
    return marks;
  }

  /// Lists the cells round each owned vertex that may be on a cut.
  void find_corners() {
    candidates_.assign(mesh_.points.size(), 0);
    for (const Cut& cut : cuts_) {
      const std::array marks{vertices_with(cut.touches[0]), vertices_with(cut.touches[1])};
      for (Index vertex = 0; vertex < mesh_.owned; ++vertex)
        candidates_[vertex] |= marks[0][vertex] & marks[1][vertex];
    }
    for (const mesh::Block<Index>& block : mesh_.cells()) {
      for (Index cell = 0; cell < block.size(); ++cell) {
        for (const Index vertex : block[cell]) {
          if (is_candidate(vertex)) corners_.push_back({vertex, {block.shape, cell}});
        }
      }
    }
    std::ranges::sort(corners_);
    fans_ = DisjointSets(count_of(corners_));
  }

  void match_sides() {
    std::map<mesh::SideKey, Index> labels;
    for (const mesh::Block<Index>& block : mesh_.facets()) {
      for (Index facet = 0; facet < block.size(); ++facet) {
        if (!mesh_.labels[block.labels[facet]].outer)
          labels[mesh::side_key(block[facet], {block.shape, {0, 1, 2, 3}})] = block.labels[facet];
      }
    }
    std::vector<std::pair<mesh::SideKey, SideId>> sides;
    for (const auto& [vertex, cell] : corners_) {
      for (int side = 0; side < info(cell.first).side_count; ++side) {
        const mesh::SideKey key = mesh::side_key(corners_of_cell(cell), info(cell.first).sides[side]);
        const auto* const lowest = std::ranges::find_if(key, [&](Index one) { return is_candidate(one); });
        if (lowest != key.end() && *lowest == vertex) sides.push_back({key, {cell, side}});
      }
    }
    std::ranges::sort(sides);
    for (std::size_t i = 1; i < sides.size(); ++i) {
      const mesh::SideKey& key = sides[i].first;
      if (key == sides[i - 1].first)
        part_or_join(key, labels.contains(key) ? labels[key] : -1, sides[i - 1].second, sides[i].second);
    }
  }

  void part_or_join(const mesh::SideKey& key, Index label, const SideId& one, const SideId& other) {
    const Cut* found = nullptr;
    const std::span<const Index> corners(std::ranges::upper_bound(key, -1), key.end());
    for (const auto& [near, far] : {std::pair{one, other}, {other, one}}) {
      const InnerFace face{label,
                           {label_of(near.cell), label_of(far.cell)},
                           mesh::mean_over(mesh_.points, corners),
                           mesh::outward_area(mesh_, near.cell.first, near.cell.second, near.side)};
      for (const Cut& cut : cuts_) {
        if (found == &cut || !cut.has(face)) continue;
        if (found != nullptr) {
          throw InputError("{}: the face at {} is in both {} and {}. Keep one of them.", mesh_.name,
                           position_text(mesh_.points[key.back()], mesh_.dimension), found->side_names[0],
                           cut.side_names[0]);
        }
        found = &cut;
        parted_[near] = 2 * static_cast<Index>(found - cuts_.data());
        parted_[far] = parted_[near] + 1;
      }
    }
    for (const Index vertex : key) {
      if (!is_candidate(vertex)) continue;
      const std::array places{place_of({vertex, one.cell}), place_of({vertex, other.cell})};
      if (found != nullptr) {
        if (found->resists) apart_.push_back(places);
      } else if (label_of(one.cell) == label_of(other.cell)) {
        fans_.join(places[0], places[1]);
      } else {
        links_.push_back({vertex, label_of(one.cell) < label_of(other.cell) ? std::array{one, other}
                                                                            : std::array{other, one}});
      }
    }
  }

  /// Regions that a cut lies between may share vertices but no faces.
  void add_pairs_of_regions() {
    for (const Cut& cut : cuts_) {
      for (Index first = 0, end = 0; first < count_of(corners_) && cut.resists; first = end) {
        end = place_of({corners_[first].vertex + 1, {}});
        const auto corner_on = [&](int which) {
          Index i = first;
          while (i < end && !cut.touches[which](label_of(corners_[i].cell))) ++i;
          return i;
        };
        if (const std::array places{corner_on(0), corner_on(1)}; std::ranges::max(places) < end)
          apart_.push_back(places);
      }
    }
  }

  /// So far the fans stop at the edges of regions. They go on across them, except where a third region would
  /// then bridge a cut.
  void settle_fans() {
    const auto join_across = [&](const Link& link, DisjointSets& fans) {
      fans.join(place_of({link.vertex, link.sides[0].cell}), place_of({link.vertex, link.sides[1].cell}));
    };
    DisjointSets wide_fans = fans_;
    for (const Link& link : links_) join_across(link, wide_fans);
    add_pairs_of_regions();
    std::set<Index> bridged;
    for (const auto& [one, other] : apart_) {
      const Index vertex = corners_[one].vertex;
      if (wide_fans.root(one) == wide_fans.root(other) && fans_.root(one) != fans_.root(other) &&
          std::ranges::max(fans_at(vertex)) >= 2)
        bridged.insert(vertex);
    }
    for (const Link& link : links_) {
      if (!bridged.contains(link.vertex)) {
        join_across(link, fans_);
        continue;
      }
      for (const int which : {0, 1}) parted_[link.sides[which]] = 2 * count_of(cuts_) + which;
    }
    for (Index i = 1; i < count_of(corners_); ++i) {
      if (corners_[i].vertex == corners_[i - 1].vertex && fans_.root(i) != fans_.root(i - 1))
        on_cuts_.insert(corners_[i].vertex);
    }
    has_rims_ = domain_.comm.any(!bridged.empty());
  }

  /// For each corner at a vertex, the place of its fan among those there, by their lowest cell numbers.
  std::vector<Index> fans_at(Index vertex) {
    const Index first = place_of({vertex, {}});
    const Index end = place_of({vertex + 1, {}});
    std::vector<Index> by_number(end - first);
    std::iota(by_number.begin(), by_number.end(), first);
    std::ranges::sort(by_number, {}, [&](Index i) { return number_of(corners_[i].cell); });
    std::map<Index, Index> of_root;
    std::vector<Index> places(end - first);
    for (const Index i : by_number)
      places[i - first] = of_root.try_emplace(fans_.root(i), count_of(of_root)).first->second;
    return places;
  }

  /// Tells every rank that has a cell where its corners go, and returns this rank's share of all points.
  Array<Point> copy_vertices() {
    const Comm& comm = domain_.comm;
    std::vector<GlobalIndex> copied;
    for (const Index vertex : on_cuts_)
      copied.insert(copied.end(), std::ranges::max(fans_at(vertex)), mesh_.vertex_ids[vertex]);
    copied = comm.all_gather(copied);
    std::ranges::sort(copied);

    Array<GlobalNode> nodes =
        tabulated(mesh_.owned, [&](Index i) { return GlobalNode{mesh_.vertex_ids[i], mesh_.points[i], 0}; });
    const Array<int> owners = owners_of(domain_);
    Array<Move> moves;
    Array<int> ranks;
    for (const Index vertex : on_cuts_) {
      const GlobalIndex id = mesh_.vertex_ids[vertex];
      const GlobalIndex before =
          domain_.total_rows + (std::ranges::lower_bound(copied, id) - copied.begin()) - 1;
      for (Index i = place_of({vertex, {}}); const Index fan : fans_at(vertex)) {
        const CellId& cell = corners_[i++].cell;
        if (fan == 0) continue;
        nodes.push_back({before + fan, mesh_.points[vertex], 0});
        for (const Index corner : corners_of_cell(cell)) ranks.push_back(owners[corner]);
        moves.resize(ranks.size(), {id, number_of(cell), before + fan, cell.first});
      }
    }
    for (const Move& move : Router(comm, ranks).send(moves))
      moves_[{move.shape, move.cell_number}][move.vertex] = move.copy;

    return mesh::points_by_id(comm, tabulated(nodes.size(), [&](std::size_t i) { return nodes[i].id; }),
                              tabulated(nodes.size(), [&](std::size_t i) { return nodes[i].position; }),
                              domain_.total_rows + std::ssize(copied));
  }

  using Ids = std::array<GlobalIndex, max_corners>;

  Ids old_ids(const CellId& cell) const {
    Ids ids{};
    std::ranges::transform(corners_of_cell(cell), ids.begin(),
                           [&](Index vertex) { return mesh_.vertex_ids[vertex]; });
    return ids;
  }

  Ids new_ids(const CellId& cell) const {
    Ids ids = old_ids(cell);
    if (const auto moved = moves_.find({cell.first, number_of(cell)}); moved != moves_.end()) {
      for (const auto& [vertex, copy] : moved->second) std::ranges::replace(ids, vertex, copy);
    }
    return ids;
  }

  void add_cells(mesh::MeshSlice& slice) const {
    for (const mesh::Block<Index>& block : mesh_.cells()) {
      for (Index cell = 0; cell < block.size(); ++cell) {
        if (!mesh_.owns(block[cell])) continue;
        const Ids ids = new_ids({block.shape, cell});
        slice.blocks[block.shape].add(std::span(ids).first(block.corners()), block.numbers[cell],
                                      block.labels[cell]);
        if (!block.is_curved(cell)) continue;
        mesh::NodePoints displacements;
        mesh::find_displacements(mesh_.curvature, block.shape, old_ids({block.shape, cell}), displacements);
        const NodeOrder& nodes = quadratic_nodes(block.shape);
        for (int k = 0; k < nodes.size; ++k) {
          if (displacements[k] != Point{})
            slice.curvature.entries.push_back(
                {mesh::node_key(nodes.parents[k], [&](int r) { return ids[r]; }), displacements[k]});
        }
      }
    }
  }

  /// A facet may be listed by several ranks.
  void add_facets(mesh::MeshSlice& slice) const {
    const auto rim_of = [&](const SideId& id) {
      const Side& side = info(id.cell.first).sides[id.side];
      const Ids ids = new_ids(id.cell);
      std::vector<GlobalIndex> rim(corners_of(side.shape));
      for (std::size_t r = 0; r < rim.size(); ++r) rim[r] = ids[side.corners[r]];
      return rim;
    };
    const auto add = [&](const SideId& id, Index label) {
      slice.blocks[info(id.cell.first).sides[id.side].shape].add(rim_of(id), number_of(id.cell), label);
    };
    const auto is_in_group = [&](const mesh::Block<Index>& block, Index facet) {
      return mesh_.owns(block[facet]) && !mesh_.labels[block.labels[facet]].groups.empty();
    };
    const auto id_of = [](const mesh::CellSide& side) {
      return SideId{{side.cell_shape, side.cell}, side.side};
    };
    const std::vector<mesh::CellSide> sides = mesh::cell_sides(mesh_, is_in_group);
    // A face at a rim is in `parted_` only on the ranks that own the rim's vertices.
    const auto is_second = [&](std::size_t i) {
      if (parted_.contains(id_of(sides[i]))) return parted_.at(id_of(sides[i])) % 2 == 1;
      return std::ranges::any_of(std::array{i - 1, i + 1}, [&](std::size_t j) {
        return j < sides.size() && sides[j].shape == sides[i].shape && sides[j].facet == sides[i].facet &&
               sides[j].cell_label < sides[i].cell_label &&
               !std::ranges::is_permutation(rim_of(id_of(sides[i])), rim_of(id_of(sides[j])));
      });
    };
    for (std::size_t i = 0; i < sides.size(); ++i) {
      if (!is_second(i)) add(id_of(sides[i]), sides[i].label);
    }
    for (const auto& [id, which] : parted_) add(id, count_of(mesh_.labels) + which);
    std::vector<std::string> names;
    for (const Cut& cut : cuts_) names.insert(names.end(), cut.side_names.begin(), cut.side_names.end());
    if (has_rims_) names.insert(names.end(), rim_names.begin(), rim_names.end());
    for (const std::string& name : names) {
      slice.labels.push_back({{count_of(slice.groups)}});
      slice.groups.push_back({mesh_.dimension - 1, {}, name});
    }
  }

  const Domain& domain_;
  const mesh::Mesh& mesh_;
  std::span<const Cut> cuts_;
  Array<std::uint8_t> candidates_;
  std::vector<Corner> corners_;  ///< at those vertices, in order
  DisjointSets fans_{0};         ///< of the corners whose cells hang together
  std::vector<Link> links_;
  std::vector<std::array<Index, 2>>
      apart_;                ///< corners at one vertex, on the two sides of a cut that resists
  std::set<Index> on_cuts_;  ///< the vertices that have several fans
  bool has_rims_ = false;
  std::map<SideId, Index> parted_;  ///< twice the cut, plus 1 on its second side; rims come last
  std::map<std::pair<Shape, GlobalIndex>, std::map<GlobalIndex, GlobalIndex>>
      moves_;  ///< by cell, then by vertex
};

}  // namespace

std::optional<mesh::MeshSlice> cut_open(const Domain& domain, std::span<const Cut> cuts) {
  if (cuts.empty()) return {};
  Cutting cutting(domain, cuts);
  if (!cutting.cuts_anything()) return {};
  return cutting.result();
}

}  // namespace weft::partition
