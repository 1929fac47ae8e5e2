#include "mesh/overlap.hpp"

#include <algorithm>

#include "kernels/basis.hpp"
#include "kernels/rules.hpp"
#include "mesh/quadrature.hpp"

namespace weft::mesh {
namespace {

/// Of the smaller face. Neighbours that share only an edge overlap by rounding.
constexpr double least_overlap = 1e-9;

double turn(const Point& a, const Point& b) { return a[0] * b[1] - a[1] * b[0]; }

/// A face in the frame of another, whose normal is the third axis.
class Projection {
 public:
  Projection(const Polygon& face, const Polygon& onto) : shape_(face.shape) {
    const auto unit = [](const Point& vector) { return 1 / length(vector) * vector; };
    const Point normal = unit(onto.area());
    const Point across = unit(cross(normal, onto.corners[1] - onto.corners[0]));
    for (const Point& corner : face.rim()) {
      const Point arm = corner - onto.corners[0];
      corners.push_back({dot(arm, cross(across, normal)), dot(arm, across), dot(arm, normal)});
    }
  }

  struct Found {
    ReferencePoint at;
    double height;   ///< along the normal
    double stretch;  ///< of the projection, against the reference element
  };

  /// The point that is over a place in the plane, by Newton's method.
  Found over(const Point& place) const {
    Found found{reference_centroid(shape_), 0, 0};
    for (int step = 0; step < 30; ++step) {
      const Basis basis = basis_at(shape_, 1, found.at);
      Point miss = place;
      std::array<Point, 2> tangents{{{}, {0, shape_ == Shape::segment ? 1.0 : 0.0, 0}}};
      for (std::size_t r = 0; r < corners.size(); ++r) {
        miss = miss - basis.value[r] * corners[r];
        for (int axis = 0; axis < dimension_of(shape_); ++axis)
          tangents[axis] = tangents[axis] + basis.gradient[axis][r] * corners[r];
      }
      const double stretch = turn(tangents[0], tangents[1]);
      const Point move{turn(miss, tangents[1]) / stretch,
                       shape_ == Shape::segment ? 0 : turn(tangents[0], miss) / stretch, 0};
      found = {found.at + move, place[2] - miss[2] + move[0] * tangents[0][2] + move[1] * tangents[1][2],
               std::abs(stretch)};
      if (shape_ != Shape::quadrilateral || length(move) < 1e-13) break;
    }
    return found;
  }

  std::vector<Point> corners;

 private:
  Shape shape_;
};

/// By the method of Sutherland and Hodgman. The window is convex and runs anticlockwise.
std::vector<Point> clipped(std::vector<Point> polygon, const std::vector<Point>& window) {
  for (std::size_t edge = 0; edge < window.size(); ++edge) {
    const Point along = window[(edge + 1) % window.size()] - window[edge];
    std::vector<Point> kept;
    for (std::size_t r = 0; r < polygon.size(); ++r) {
      const Point& next = polygon[(r + 1) % polygon.size()];
      const double here = turn(along, polygon[r] - window[edge]);
      const double there = turn(along, next - window[edge]);
      if (here >= 0) kept.push_back(polygon[r]);
      if ((here < 0) != (there < 0)) kept.push_back(polygon[r] + here / (here - there) * (next - polygon[r]));
    }
    polygon = std::move(kept);
  }
  return polygon;
}

const std::vector<RulePoint>& triangle_rule(int degree) {
  static const std::array rules = [] {
    std::array<std::vector<RulePoint>, 3> all{{{}, {}, gauss_rule(Shape::triangle, 5)}};
    for (const int order : {1, 2}) {
      const Quadrature rule = quadrature_for(Shape::triangle, order);
      for (int q = 0; q < rule.size; ++q) all[order - 1].push_back({rule.weight[q], rule.point[q]});
    }
    return all;
  }();
  return rules[degree / 4];
}

/// A rule on the part of the plane that both cover, without pieces smaller than `least`.
std::vector<RulePoint> common_rule(const Projection& first, const Projection& second, int degree,
                                   double least) {
  std::vector<RulePoint> rule;
  if (first.corners.size() == 2) {
    static const std::vector<RulePoint> gauss = gauss_rule(Shape::segment, 3);
    const auto [left, right] = std::minmax(first.corners[0][0], first.corners[1][0]);
    const auto [from, to] = std::minmax(second.corners[0][0], second.corners[1][0]);
    const double start = std::max(left, from);
    const double half = (std::min(right, to) - start) / 2;
    for (const auto& [weight, at] : gauss) {
      if (half > least) rule.push_back({half * weight, {start + half * (1 + at[0]), 0, 0}});
    }
    return rule;
  }
  const std::vector<Point> common = clipped(second.corners, first.corners);
  for (std::size_t r = 2; r < common.size(); ++r) {
    const Point a = common[r - 1] - common[0];
    const Point b = common[r] - common[0];
    const double stretch = std::abs(turn(a, b));
    for (const auto& [weight, at] : triangle_rule(degree)) {
      if (stretch > least) rule.push_back({stretch * weight, common[0] + at[0] * a + at[1] * b});
    }
  }
  return rule;
}

}  // namespace

Point Polygon::area() const {
  if (shape == Shape::segment) return cross(corners[1] - corners[0], {0, 0, 1});
  return 0.5 * cross(corners[2] - corners[0], corners[3 % corners_of(shape)] - corners[1]);
}

double Polygon::width() const {
  double longest = 0;
  for (int r = 0; r < corners_of(shape); ++r)
    longest = std::max(longest, length(corners[(r + 1) % corners_of(shape)] - corners[r]));
  return shape == Shape::segment ? longest : (shape == Shape::triangle ? 2 : 1) * length(area()) / longest;
}

Polygon polygon_of(const Mesh& mesh, const CellSide& side) {
  Polygon polygon{side.shape, {}};
  for (int r = 0; r < corners_of(side.shape); ++r)
    polygon.corners[r] =
        mesh.points[side.cell_nodes(mesh)[info(side.cell_shape).sides[side.side].corners[r]]];
  return polygon;
}

std::optional<Overlap> overlap_of(const Polygon& first, const Polygon& second, int order) {
  const Projection below(first, first);
  const Projection above(second, first);
  const auto degree = [&](const Polygon& face) {
    return face.shape == Shape::quadrilateral ? 2 * order : order;
  };
  const double least = least_overlap * std::min(length(first.area()), length(second.area()));
  Overlap overlap;
  for (const auto& [weight, place] :
       common_rule(below, above, 2 * std::max(degree(first), degree(second)), least)) {
    const Projection::Found low = below.over(place);
    const Projection::Found high = above.over(place);
    overlap.rule.push_back({weight / low.stretch, {low.at, high.at}});
    overlap.area += weight;
    overlap.gap = std::max(overlap.gap, std::abs(high.height - low.height));
  }
  return overlap.rule.empty() ? std::nullopt : std::optional(std::move(overlap));
}

}  // namespace weft::mesh
