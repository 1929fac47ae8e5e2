#include "mesh/quadrature.hpp"

#include <cmath>
#include <numeric>
#include <utility>

namespace weft::mesh {
namespace {

struct Node {
  double at, weight;
};

/// The Jacobi polynomial of degree n for the weight (1 - t)^a, and its slope.
std::pair<double, double> jacobi(int n, int a, double t) {
  std::pair<double, double> before{1, 0};
  std::pair<double, double> now{((a + 2) * t + a) / 2, (a + 2) / 2.0};
  for (int k = 2; k <= n; ++k) {
    const double s = 2 * k + a;
    const double divisor = 2.0 * k * (k + a) * (s - 2);
    const double slope = (s - 1) * s * (s - 2) / divisor;
    const double factor = slope * t + (s - 1) * a * a / divisor;
    const double back = 2 * s * (k + a - 1) * (k - 1) / divisor;
    before = std::exchange(now, {factor * now.first - back * before.first,
                                 factor * now.second + slope * now.first - back * before.second});
  }
  return now;
}

/// Gauss's rule of n points on [0, 1] for the weight (1 - x)^a.
std::vector<Node> gauss_jacobi(int n, int a) {
  std::vector<Node> nodes;
  for (int i = 0; i < n; ++i) {
    // Newton's method from the left, with the roots already found divided out.
    double t = -1;
    for (int step = 0; step < 50; ++step) {
      auto [value, slope] = jacobi(n, a, t);
      for (const Node& found : nodes) slope -= value / (t - (2 * found.at - 1));
      t -= value / slope;
    }
    const double slope = jacobi(n, a, t).second;
    nodes.push_back({(1 + t) / 2, 1 / ((1 - t * t) * slope * slope)});
  }
  return nodes;
}

}  // namespace

std::vector<RulePoint> gauss_rule(Shape shape, int n) {
  const bool triangular = shape == Shape::triangle || shape == Shape::tetrahedron || shape == Shape::prism;
  const bool pointed = shape == Shape::tetrahedron || shape == Shape::pyramid;
  const auto axis = [&](int index, int a) {
    return index < dimension_of(shape) ? gauss_jacobi(n, a) : std::vector<Node>{{0.5, 0.5}};
  };
  std::vector<RulePoint> rule;
  for (const Node& u : axis(0, 0)) {
    for (const Node& v : axis(1, triangular ? 1 : 0)) {
      for (const Node& w : axis(2, pointed ? 2 : 0)) {
        const double shrink = pointed ? 1 - w.at : 1;
        const double x = triangular ? u.at * (1 - v.at) : 2 * u.at - 1;
        const double y = triangular ? v.at : 2 * v.at - 1;
        rule.push_back({u.weight * v.weight * w.weight * (triangular ? 1 : 4) * (pointed ? 1 : 2),
                        {x * shrink, y * shrink, pointed ? w.at : 2 * w.at - 1}});
      }
    }
  }
  return rule;
}

std::vector<QuadraturePoint> quadrature(Shape shape, int order, Accuracy accuracy) {
  std::vector<QuadraturePoint> points;
  if (accuracy == Accuracy::fine) {
    for (const auto& [weight, at] : gauss_rule(shape, order + 2))
      points.push_back({weight, basis_at(shape, order, at)});
    return points;
  }
  if (accuracy == Accuracy::nodes) {
    for (int node = 0; node < nodes_of(shape, order); ++node) {
      ReferencePoint at = reference_node(shape, node);
      if (shape == Shape::pyramid) at[2] = std::min(at[2], below_apex);
      points.push_back({0, basis_at(shape, order, at)});
    }
    return points;
  }
  const Rule& rule = rule_of(shape, order);
  if (accuracy == Accuracy::centroid)
    return {{std::accumulate(rule.weight.begin(), rule.weight.end(), 0.0), rule.basis[rule.size]}};
  points.reserve(rule.size);
  for (int q = 0; q < rule.size; ++q) points.push_back({rule.weight[q], rule.basis[q]});
  return points;
}

}  // namespace weft::mesh
