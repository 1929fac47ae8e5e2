#include "mesh/locate.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "mesh/element.hpp"

namespace weft {
namespace {

constexpr double tolerance = 0.01;

struct Hit {
  double miss =
      std::numeric_limits<double>::infinity();  ///< the distance from the cell, over its height that way
  std::span<const Index> vertices;
  std::array<double, max_corners> weights{};
  Shape shape = Shape::segment;
  Index cell = 0;
};

template <Shape S>
Hit hit_in(const Element<S>& cell, const Point& point, double size) {
  const Point target = point - cell.corner(0);
  ReferencePoint at = reference_centroid(S);
  for (int step = 0; step < (is_simplex(S) ? 1 : 30); ++step) {
    const Basis basis = basis_at(S, at);
    const auto inverse = cell.inverse(basis);
    for (int axis = 0; axis < cell.axes; ++axis)
      at[axis] += dot(inverse[axis], target - cell.offset(basis.value));
    if (S == Shape::pyramid) at[2] = std::min(at[2], 1 - 1e-13);
  }

  // Without their negative parts the weights give a point of the cell, which is the target if that is inside.
  Hit hit{0, cell.vertices(), basis_at(S, at).value, S, cell.index()};
  for (double& weight : hit.weights) weight = std::max(weight, 0.0);
  const double total = std::accumulate(hit.weights.begin(), hit.weights.end(), 0.0);
  for (double& weight : hit.weights) weight /= total;
  hit.miss = std::max(total - 1, length(target - cell.offset(hit.weights)) / size);
  return hit;
}

/// Tries the points that are near a cell. `by_x` lists the points in order of x.
template <Shape S>
void try_points(const Element<S>& cell, std::span<const Point> points, std::span<const Index> by_x,
                std::vector<Hit>& best) {
  Bounds box{cell.corner(0), cell.corner(0)};
  for (int r = 1; r < cell.corners; ++r) box.include(cell.corner(r));
  const double size = box.extent();
  const double margin = tolerance * size;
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
    if (least[i] > tolerance && !lost_) lost_ = i;
    if (least[i] > 1e-6 && !moved_) moved_ = i;
    if (holders[i] != comm.rank()) continue;
    Place& place = places_.emplace_back(Place{i, hits[i].shape, hits[i].cell, {}});
    for (int r = 0; r < count_of(hits[i].vertices); ++r) {
      terms_.push_back({i, hits[i].vertices[r], hits[i].weights[r]});
      place.at = place.at + hits[i].weights[r] * reference_corner(place.shape, r);
    }
  }
}

std::vector<double> Probes::read(std::span<const double> field) const {
  std::vector<double> values(count_, 0.0);
  for (const Term& term : terms_) values[term.probe] += term.weight * field[term.vertex];
  comm_.reduce(values, MPI_SUM);
  return values;
}

}  // namespace weft
