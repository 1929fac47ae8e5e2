#include "mesh/locate.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "mesh/cell.hpp"
#include "mesh/quadrature.hpp"

namespace weft::mesh {
namespace {

constexpr double tolerance = 0.01;

struct Hit {
  double miss =
      std::numeric_limits<double>::infinity();  ///< the distance from the cell, over its height that way
  std::span<const Index> vertices;
  Shape shape = Shape::segment;
  Index cell = 0;
  ReferencePoint at{};
  double depth = 0;  ///< see `CellPoint`
};

/// By Newton's method, which one step ends on an affine cell.
///
/// A curved cell's map folds over outside it, where a long step would find a second root. And a thin one
/// leaves its tangent by many times its thickness, so that a step along it seems to need a long one across.
/// So there the steps are damped as in the method of Levenberg and Marquardt: a direction counts only once
/// the distance left is no more than the cell's width that way.
template <class E>
ReferencePoint reference_point_of(const Cell<E>& cell, const Point& target) {
  ReferencePoint at = reference_centroid(E::shape);
  for (int step = 0; step < (E::affine ? 1 : 50); ++step) {
    const Basis basis = basis_at(E::shape, E::order, at);
    Point miss = target - cell.offset(basis.value);
    auto columns = cell.tangents(basis);
    if (E::order == 2) {
      const double damping = dot(miss, miss);
      const auto tangents = columns;
      Point pulled{};
      for (int i = 0; i < 3; ++i) {
        pulled[i] = dot(tangents[i], miss);
        for (int j = 0; j < 3; ++j) columns[i][j] = dot(tangents[i], tangents[j]) + (i == j ? damping : 0);
      }
      miss = pulled;
    }
    const auto inverse = Jacobian(columns).inverse();
    Point move{};
    for (int axis = 0; axis < cell.axes; ++axis) move[axis] = dot(inverse[axis], miss);
    at = at + move;
    if (E::shape == Shape::pyramid) at[2] = std::min(at[2], below_apex);
    if (length(move) < 1e-14) break;
  }
  return at;
}

template <class E>
Hit hit_in(const Cell<E>& cell, const Point& point, double size) {
  const Point target = point - cell.node(0);
  // Without their negative parts the corners' weights give a point of the cell: the target, if that is
  // inside.
  NodeWeights weights = basis_at(E::shape, 1, reference_point_of(cell, target)).value;
  const double depth = *std::min_element(weights.begin(), weights.begin() + cell.corners);
  for (double& weight : weights) weight = std::max(weight, 0.0);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);

  Hit hit{0, cell.vertices(), E::shape, cell.index()};
  for (int r = 0; r < cell.corners; ++r) hit.at = hit.at + weights[r] / total * reference_corner(E::shape, r);
  if (E::shape == Shape::pyramid && hit.at[2] > below_apex) hit.at = {0, 0, below_apex};
  const Point nearest = cell.offset(basis_at(E::shape, E::order, hit.at).value);
  hit.depth = depth;
  hit.miss = std::max(total - 1, length(target - nearest) / size);
  return hit;
}

/// Tries the points that are near a cell. `by_x` lists the points in order of x.
template <class E>
void try_points(const Cell<E>& cell, std::span<const Point> points, std::span<const Index> by_x,
                std::vector<Hit>& best) {
  Bounds box{cell.node(0), cell.node(0)};
  for (int r = 1; r < cell.nodes; ++r) box.include(cell.node(r));
  const double size = box.extent();
  const double margin = (E::order == 1 ? tolerance : 0.25) * size;  // A curve may bulge beyond its nodes.
  const auto within = [&](Index i, int d) {
    return points[i][d] >= box.low[d] - margin && points[i][d] <= box.high[d] + margin;
  };
  auto next = std::ranges::lower_bound(by_x, box.low[0] - margin, {}, [&](Index i) { return points[i][0]; });
  for (; next != by_x.end() && within(*next, 0); ++next) {
    if (!within(*next, 1) || !within(*next, 2)) continue;
    if (const Hit hit = hit_in(cell, points[*next], size); hit.miss < best[*next].miss) best[*next] = hit;
  }
}

std::vector<Hit> best_hits(const Mesh& mesh, std::span<const Point> points) {
  std::vector<Index> by_x(points.size());
  std::iota(by_x.begin(), by_x.end(), 0);
  std::ranges::sort(by_x, {}, [&](Index i) { return points[i][0]; });
  std::vector<std::vector<Hit>> hits(thread_count(), std::vector<Hit>(points.size()));
  for (const Block<Index>& block : mesh.cells()) {
    for_each_element(mesh, block, [&](int thread, const auto& cell) {
      if (mesh.owns(cell.vertices())) try_points(cell, points, by_x, hits[thread]);
    });
  }
  for (const std::vector<Hit>& of_thread : hits) {
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (of_thread[i].miss < hits[0][i].miss) hits[0][i] = of_thread[i];
    }
  }
  return hits[0];
}

}  // namespace

CellPoint point_in_cell(Shape shape, int order, std::span<const Point> nodes, const Point& place) {
  const Hit hit =
      with_element(shape, order, [&]<class E>(E /*element*/) { return hit_in(Cell<E>(nodes), place, 1); });
  return {hit.at, hit.depth};
}

Probes::Probes(const Comm& comm, const Mesh& mesh, std::span<const Point> points)
    : comm_(comm), count_(points.size()) {
  if (points.empty()) return;
  const std::vector<Hit> hits = best_hits(mesh, points);
  std::vector<double> least(count_);
  std::ranges::transform(hits, least.begin(), &Hit::miss);
  comm.reduce(least, MPI_MIN);
  std::vector<Index> holders(count_);
  for (std::size_t i = 0; i < count_; ++i) holders[i] = hits[i].miss == least[i] ? comm.rank() : comm.size();
  comm.reduce(holders, MPI_MIN);

  for (Index i = 0; i < count_of(points); ++i) {
    is_lost_.push_back(least[i] > tolerance);
    if (is_lost_[i] && !lost_) lost_ = i;
    if (least[i] > 1e-6 && !moved_) moved_ = i;
    if (holders[i] != comm.rank() || is_lost_[i]) continue;
    const Hit& hit = hits[i];
    places_.push_back({i, hit.shape, hit.cell, hit.at});
    const Basis basis = basis_at(hit.shape, mesh.order(), hit.at);
    for (int r = 0; r < count_of(hit.vertices); ++r) terms_.push_back({i, hit.vertices[r], basis.value[r]});
  }
}

std::vector<double> Probes::read(std::span<const double> field) const {
  std::vector<double> values(count_, 0.0);
  for (const Term& term : terms_) values[term.probe] += term.weight * field[term.vertex];
  comm_.reduce(values, MPI_SUM);
  return values;
}

}  // namespace weft::mesh
