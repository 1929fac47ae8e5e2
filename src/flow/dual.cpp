#include "flow/dual.hpp"

#include <algorithm>
#include <cmath>

#include "mesh/sides.hpp"

namespace weft::flow {
namespace {

/// The centre of a simplex as a mean of its sides' centres. That is the centroid, except that in the
/// stabilised scheme a side counts for less if it is under a quarter of the largest. The dual faces of a thin
/// simplex's long edges then stand across it, as in a quadrilateral. From the centroid they would lie along
/// it, and their dissipation would grow with its aspect ratio.
class SimplexCentre {
 public:
  void add_side(const Point& centre, const Point& measure) {
    centres_[sides_] = centre;
    squares_[sides_++] = dot(measure, measure);
  }

  Point position() const {
    Point sum{};
    double total = 0;
    for (int k = 0; k < sides_; ++k) {
      sum = sum + weight(k) * centres_[k];
      total += weight(k);
    }
    return (1 / total) * sum;
  }

  /// 1 for the centroid, and near 0 in a thin simplex.
  double least_weight() const {
    return weight(
        static_cast<int>(std::min_element(squares_.begin(), squares_.begin() + sides_) - squares_.begin()));
  }

 private:
  double weight(int k) const { return std::min(1.0, 16 * squares_[k] / std::ranges::max(squares_)); }

  std::array<Point, 4> centres_{};
  std::array<double, 4> squares_{};
  int sides_ = 0;
};

/// The faces of the dual within one cell. Each joins the middle of an edge to the centres of the cell and of
/// the sides at that edge.
template <Shape S>
class DualFaces {
 public:
  DualFaces(const mesh::Mesh& mesh, std::span<const Index> cell, FlowScheme scheme) : scheme_(scheme) {
    for (int r = 0; r < corners; ++r) points_[r] = mesh.points[cell[r]] - mesh.points[cell[0]];
    for (int i = 0; i < info(S).side_count; ++i) side_centres_[i] = centre_of(info(S).sides[i]);
    const Point centre = find_centre();
    double volume = 0;
    for (int i = 0; i < info(S).side_count; ++i) {
      const Side& side = info(S).sides[i];
      const int size = corners_of(side.shape);
      for (int k = 0; k < (size == 2 ? 1 : size); ++k) {
        const int from = side.corners[k];
        const int to = side.corners[k + 1 < size ? k + 1 : 0];
        const Point middle = 0.5 * (points_[from] + points_[to]);
        const Point area =
            cross(centre - middle, size == 2 ? Point{0, 0, 1} : 0.5 * (side_centres_[i] - middle));
        areas_[from][to] = areas_[from][to] + area;
        areas_[to][from] = areas_[to][from] - area;
        volume += dot(area, points_[to] - points_[from]);
      }
    }
    handedness_ = volume < 0 ? -1 : 1;
  }

  /// Zero between corners that no edge joins.
  Point area(int from, int to) const { return handedness_ * areas_[from][to]; }

  /// The part of a side's outward area that belongs to its corner k.
  Point share(int side, int k) const {
    const Side& rim = info(S).sides[side];
    const int size = corners_of(rim.shape);
    const auto at = [&](int r) { return points_[rim.corners[r % size]]; };
    if (size == 2) return 0.5 * handedness_ * cross(at(1) - at(0), {0, 0, 1});
    return 0.25 * handedness_ * cross(side_centres_[side] - at(k), at(k + size - 1) - at(k + 1));
  }

  /// 1 for the median dual, and near 0 for that of a thin simplex or of a prism on one.
  double evenness() const { return evenness_; }

 private:
  static constexpr int corners = corners_of(S);

  SimplexCentre centre_of_triangle(const Side& side) const {
    const auto at = [&](int k) { return points_[side.corners[k % 3]]; };
    SimplexCentre centre;
    for (int k = 0; k < 3; ++k) centre.add_side(0.5 * (at(k) + at(k + 1)), at(k + 1) - at(k));
    return centre;
  }

  /// It depends on the side alone, so that both of its cells find the same.
  Point centre_of(const Side& side) const {
    if (scheme_ == FlowScheme::stabilised && side.shape == Shape::triangle)
      return centre_of_triangle(side).position();
    Point sum{};
    for (int k = 0; k < corners_of(side.shape); ++k) sum = sum + points_[side.corners[k]];
    return (1.0 / corners_of(side.shape)) * sum;
  }

  Point find_centre() {
    if (scheme_ == FlowScheme::stabilised && S == Shape::prism) {
      evenness_ = centre_of_triangle(info(S).sides[0]).least_weight();
      return 0.5 * (side_centres_[0] + side_centres_[1]);
    }
    if (scheme_ == FlowScheme::stabilised && is_simplex(S)) {
      SimplexCentre centre;
      for (int i = 0; i < info(S).side_count; ++i) {
        const auto edge = [&](int k) {
          return points_[info(S).sides[i].corners[k]] - points_[info(S).sides[i].corners[0]];
        };
        centre.add_side(side_centres_[i], S == Shape::triangle ? edge(1) : cross(edge(1), edge(2)));
      }
      evenness_ = centre.least_weight();
      return centre.position();
    }
    Point sum{};
    for (const Point& point : points_) sum = sum + point;
    return (1.0 / corners) * sum;
  }

  FlowScheme scheme_;
  std::array<Point, corners> points_;  ///< from corner 0
  std::array<Point, 6> side_centres_;
  std::array<std::array<Point, corners>, corners> areas_{};
  double handedness_ = 1;  ///< -1 if the cell is mirrored
  double evenness_ = 1;
};

template <Shape S>
void sum_areas(const partition::Domain& domain, FlowScheme scheme, Array<Point>& areas) {
  const mesh::Block<Index>& cells = domain.mesh.blocks[S];
  parallel_for_each(domain.tiling.threads(), [&](int thread) {
    const auto is_mine = [&](Index vertex) { return domain.tiling.owns(thread, vertex); };
    for (Index index = 0; index < cells.size(); ++index) {
      const std::span<const Index> corners = cells[index];
      if (std::ranges::none_of(corners, is_mine)) continue;
      const DualFaces<S> faces(domain.mesh, corners, scheme);
      for (int r = 0; r < corners_of(S); ++r) {
        for (int s = 0; s < corners_of(S) && is_mine(corners[r]); ++s) {
          if (s == r) continue;
          Point& area = areas[domain.pattern.place_of(corners[r], corners[s])];
          area = area + faces.area(r, s);
        }
      }
    }
  });
}

/// The weight with which a dual cell feels a linear pressure exactly, on a simplex or a simplex extruded.
/// Where a quadrilateral rises from the edge, the face opposite the wall has its pressure from right above
/// the vertex, and so the wall must have the vertex's own.
double blend_along(Shape cell, const Side& side, int k) {
  if (side.shape == Shape::segment) return cell == Shape::triangle && k == 0 ? 1.0 / 6 : 0;
  const auto has_edge = [&](const Side& other) {
    const auto rim = std::span(other.corners).first(corners_of(other.shape));
    return std::ranges::count(rim, side.corners[k]) > 0 &&
           std::ranges::count(rim, side.corners[(k + 1) % corners_of(side.shape)]) > 0;
  };
  for (const Side& other : std::span(info(cell).sides).first(info(cell).side_count)) {
    if (other.shape == Shape::triangle && other.corners != side.corners && has_edge(other))
      return side.shape == Shape::triangle ? 1.0 / 8 : 1.0 / 6;
  }
  return 0;
}

/// How far a vertex's neighbours lie from it. In 3D that is across its longest edge, so that long cells along
/// a wing's span do not count.
double width_round(const mesh::Mesh& mesh, const partition::Pattern& pattern, Index row) {
  Point longest{};
  pattern.for_each_entry(row, [&](Index column, std::size_t /*place*/) {
    const Point step = mesh.points[column] - mesh.points[row];
    // The numbering must not decide a tie.
    if (std::pair(length(step), step) > std::pair(length(longest), longest)) longest = step;
  });
  if (mesh.dimension == 2) return length(longest);
  double width = 0;
  pattern.for_each_entry(row, [&](Index column, std::size_t /*place*/) {
    width = std::max(width, length(cross(mesh.points[column] - mesh.points[row], longest)) / length(longest));
  });
  return width;
}

/// A facet does not know which way it faces, so each is taken as the side of its cell.
std::vector<OuterFacet> outer_facets(const mesh::Mesh& mesh, std::span<const FlowBoundary> kinds,
                                     FlowScheme scheme) {
  std::vector<OuterFacet> facets;
  for (const mesh::CellSide& found : mesh::outer_faces(mesh, [](Index /*label*/) { return true; })) {
    const Side& side = info(found.cell_shape).sides[found.side];
    const std::span<const Index> cell = found.cell_nodes(mesh);
    OuterFacet facet{.size = corners_of(side.shape), .label = found.label, .kind = kinds[found.label]};
    with_shape(found.cell_shape, [&]<Shape S>(ShapeTag<S> /*shape*/) {
      const DualFaces<S> faces(mesh, cell, scheme);
      for (int k = 0; k < facet.size; ++k) {
        facet.vertices[k] = cell[side.corners[k]];
        facet.shares[k] = faces.share(found.side, k);
        facet.blends[k] = faces.evenness() * blend_along(S, side, k);
      }
    });
    facets.push_back(facet);
  }
  return facets;
}

}  // namespace

FlowScheme scheme_for(const partition::Domain& domain, std::span<const FlowBoundary> kinds) {
  constexpr double thin = 100;  // a wall's facet over the height of its cell
  const mesh::Mesh& mesh = domain.mesh;
  if (domain.comm.any(std::ranges::any_of(mesh.cells(), [](const mesh::Block<Index>& block) {
        return block.size() > 0 && !is_simplex(block.shape);
      })))
    return FlowScheme::stabilised;
  double walls = 0;
  double layered = 0;
  for (const mesh::CellSide& side :
       mesh::outer_faces(mesh, [&](Index label) { return kinds[label] == FlowBoundary::wall; })) {
    if (!mesh.owns(side.nodes(mesh))) continue;
    const double area = length(side.area);
    double height = 0;
    for (const Index corner : side.cell_nodes(mesh))
      height =
          std::max(height, dot(mesh.points[side.nodes(mesh)[0]] - mesh.points[corner], side.area) / area);
    walls += area;
    if ((mesh.dimension == 2 ? area : std::sqrt(2 * area)) > thin * height) layered += area;
  }
  return domain.comm.sum(layered - 0.1 * walls) > 0 ? FlowScheme::stabilised : FlowScheme::plain;
}

Dual::Dual(const partition::Domain& the_domain, std::span<const FlowBoundary> kinds,
           GradientWeights weighting, FlowScheme the_scheme)
    : domain(the_domain),
      scheme(the_scheme),
      areas(domain.pattern.size()),
      facets(outer_facets(domain.mesh, kinds, scheme)) {
  domain.for_each_row([&](Index row) {
    domain.pattern.for_each_entry(row, [&](Index /*column*/, std::size_t place) { areas[place] = {}; });
  });
  bool has_diagonals = false;
  for (const mesh::Block<Index>& block : domain.mesh.cells()) {
    if (block.size() == 0) continue;
    with_shape(block.shape, [&]<Shape S>(ShapeTag<S> /*shape*/) { sum_areas<S>(domain, scheme, areas); });
    has_diagonals |= !is_simplex(block.shape);
  }
  if (has_diagonals) drop_diagonals();
  fit_gradients(weighting);
  for (int thread = 0; thread < domain.tiling.threads(); ++thread, facets_by_thread.close()) {
    std::ranges::copy_if(facets, std::back_inserter(facets_by_thread.items), [&](const OuterFacet& facet) {
      return std::ranges::any_of(facet.corners(),
                                 [&](Index vertex) { return domain.tiling.owns(thread, vertex); });
    });
  }
}

void Dual::drop_diagonals() {
  partition::Pattern& edges = edges_.emplace();
  Array<Point> kept;
  std::size_t place = 0;
  for (const auto part : {&partition::Pattern::diagonal, &partition::Pattern::off_diagonal}) {
    for (Index row = 0; row < domain.mesh.owned; ++row, (edges.*part).close()) {
      for (const Index column : (domain.pattern.*part)[row]) {
        const Point& area = areas[place++];
        if (column != row && area == Point{}) continue;
        (edges.*part).items.push_back(column);
        kept.push_back(area);
      }
    }
  }
  areas = std::move(kept);
}

void Dual::fit_gradients(GradientWeights weighting) {
  // Where layers turn a corner, a difference along a tiny edge would be extrapolated along a long one. So in
  // the stabilised scheme no neighbour counts as nearer than this part of their width.
  const double nearest = scheme == FlowScheme::stabilised ? 0.03 : 0;
  const mesh::Mesh& mesh = domain.mesh;
  weights.resize(pattern().size());
  inverses.resize(mesh.owned);
  domain.for_each_row([&](Index row) {
    const double least_square = nearest > 0 ? std::pow(nearest * width_round(mesh, pattern(), row), 2) : 0;
    std::array<Point, 3> moments{};
    if (mesh.dimension == 2) moments[2][2] = 1;
    pattern().for_each_entry(row, [&](Index column, std::size_t place) {
      const Point step = mesh.points[column] - mesh.points[row];
      const double square = std::max(least_square, dot(step, step));
      weights[place] = column == row ? 0 : weighting == GradientWeights::unit ? 1 : 1 / square;
      for (int d = 0; d < 3; ++d) moments[d] = moments[d] + (weights[place] * step[d]) * step;
    });
    const auto& [a, b, c] = moments;
    const double scale = 0.5 / dot(a, cross(b, c));
    inverses[row] = {scale * cross(b, c), scale * cross(c, a), scale * cross(a, b)};
  });
}

}  // namespace weft::flow
