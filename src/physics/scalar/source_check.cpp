#include "physics/scalar/source_check.hpp"

#include <queue>

#include <map>
#include "base/warnings.hpp"
#include "mesh/cell.hpp"
#include "mesh/quadrature.hpp"
#include "physics/scalar/load_times.hpp"
#include "physics/scalar/range.hpp"

namespace weft::physics {
namespace {

using expression::Interval;

constexpr Index chunk_elements = 64;
constexpr int most_splits = 1000;

/// Part of an element, as the image of a unit cube. Bit d of a corner's number is its place along axis d.
struct CubeImage {
  std::array<Point, 8> corners;
  int axes;
  double integral = 0;
  double doubt = 0;  ///< by how much that could be wrong

  bool operator<(const CubeImage& other) const { return doubt < other.doubt; }

  Point at(const Point& place) const {
    std::array<Point, 8> mixed = corners;
    for (int d = axes - 1; d >= 0; --d) {
      for (int r = 0; r < 1 << d; ++r) mixed[r] = mixed[r] + place[d] * (mixed[r + (1 << d)] - mixed[r]);
    }
    return mixed[0];
  }

  double stretch(const Point& place) const {
    std::array<Point, 3> tangents{};
    for (int d = 0; d < axes; ++d) {
      Point further = place;
      further[d] += 1;
      tangents[d] = at(further) - at(place);
    }
    const Point area = cross(tangents[0], tangents[1]);
    return axes == 1 ? length(tangents[0]) : axes == 2 ? length(area) : std::abs(dot(area, tangents[2]));
  }
};

Point corner_place(int corner) { return {1.0 * (corner & 1), 1.0 * (corner >> 1 & 1), 1.0 * (corner >> 2)}; }

/// Every shape is a cube, some of whose corners may have met.
CubeImage image_of(const mesh::Mesh& mesh, const mesh::Block<Index>& block, Index element) {
  constexpr std::array<std::array<int, 8>, all_shapes.size()> cubes{{{0, 1},
                                                                     {0, 1, 2, 2},
                                                                     {0, 1, 3, 2},
                                                                     {0, 1, 2, 2, 3, 3, 3, 3},
                                                                     {0, 1, 2, 2, 3, 4, 5, 5},
                                                                     {0, 1, 3, 2, 4, 5, 7, 6},
                                                                     {0, 1, 3, 2, 4, 4, 4, 4}}};
  CubeImage piece{{}, dimension_of(block.shape)};
  for (int r = 0; r < 8; ++r)
    piece.corners[r] = mesh.points[block[element][cubes[static_cast<int>(block.shape)][r]]];
  return piece;
}

/// Some consecutive elements that have the setting.
struct Chunk {
  const mesh::Block<Index>* block;
  Index first, end;
  mesh::Bounds bounds;
};

std::vector<Chunk> chunks_with(const Problem& problem, const casefile::Setting& setting, const char* key) {
  const mesh::Mesh& mesh = problem.domain.mesh;
  std::vector<Chunk> chunks;
  for (const mesh::Block<Index>& block : mesh.blocks) {
    for (Index first = 0, end = 0; first < block.size(); first = end) {
      end = std::min(block.end_of_run(first), first + chunk_elements);
      const casefile::Settings& settings = problem.labels[block.labels[first]].settings;
      if (!settings.contains(key) || settings.at(key).text != setting.text) continue;
      mesh::Bounds bounds{mesh.points[block[first][0]], mesh.points[block[first][0]]};
      for (const Index vertex : std::span(block[first].data(), block[end - 1].data() + block.nodes()))
        bounds.include(mesh.points[vertex]);
      chunks.push_back({&block, first, end, bounds});
    }
  }
  return chunks;
}

/// Sets a formula's integral by the method's rule beside an adaptive one, on the elements across which it may
/// vary by half of its usual size. Interval arithmetic finds those, and says where to split.
class RuleComparison {
 public:
  RuleComparison(const Problem& problem, const expression::Enclosure& formula, double time)
      : problem_(problem), formula_(formula), time_(time) {}

  /// What the rule finds, the true integral, and that of the formula's size. Collective.
  std::array<double, 3> on(std::span<const Chunk> chunks) {
    const mesh::Mesh& mesh = problem_.domain.mesh;
    double usual = 0;
    for (const Chunk& chunk : chunks)
      usual =
          std::max(usual, std::abs(value_at(image_of(mesh, *chunk.block, chunk.first).at({0.5, 0.5, 0.5}))));
    usual = problem_.domain.comm.max(usual);

    std::array<double, 3> sums{};
    std::priority_queue<CubeImage> open;
    for (const auto& [block, first, end, bounds] : chunks) {
      const bool smooth = range_in(bounds).width() <= usual / 2;
      const Index stride = smooth ? 8 : 1;
      for (Index element = first; element < end; element += stride) {
        if (!mesh.owns((*block)[element])) continue;
        const CubeImage piece = image_of(mesh, *block, element);
        if (smooth || range_in(piece).width() <= usual / 2) {
          const double part = std::min(stride, end - element) * piece.stretch({0.5, 0.5, 0.5}) *
                              value_at(piece.at({0.5, 0.5, 0.5}));
          sums = {sums[0] + part, sums[1] + part, sums[2] + std::abs(part)};
        } else {
          sums[0] += by_rule(*block, element);
          open.push(integrated(piece));
        }
      }
    }
    refine(open);
    for (; !open.empty(); open.pop())
      sums = {sums[0], sums[1] + open.top().integral, sums[2] + std::abs(open.top().integral)};
    problem_.domain.comm.reduce(sums, MPI_SUM);
    return sums;
  }

 private:
  Interval range_in(const mesh::Bounds& bounds) const {
    return formula_({bounds.low, bounds.high, {problem_.level, problem_.level}, {time_, time_}});
  }
  Interval range_in(const CubeImage& piece) const {
    mesh::Bounds bounds{piece.corners[0], piece.corners[0]};
    for (const Point& corner : std::span(piece.corners).first(std::size_t{1} << piece.axes))
      bounds.include(corner);
    return range_in(bounds);
  }
  double value_at(const Point& point) const {
    const double value = range_in(mesh::Bounds{point, point}).low;
    return std::isfinite(value) ? value : 0;
  }

  CubeImage integrated(CubeImage piece) const {
    const double gauss = 0.5 - std::sqrt(1.0 / 12);
    double measure = 0;
    for (int q = 0; q < 1 << piece.axes; ++q) {
      const Point place = Point{gauss, gauss, gauss} + (1 - 2 * gauss) * corner_place(q);
      const double weight =
          piece.stretch(place) * problem_.domain.mesh.girth(piece.at(place)) / (1 << piece.axes);
      piece.integral += weight * value_at(piece.at(place));
      measure += weight;
    }
    piece.doubt = measure * std::min(range_in(piece).width(), 1e100);
    return piece;
  }

  void refine(std::priority_queue<CubeImage>& open) const {
    for (int split = 0; split < most_splits && !open.empty() && open.top().doubt > 0; ++split) {
      const CubeImage whole = open.top();
      open.pop();
      for (int which = 0; which < 1 << whole.axes; ++which) {
        CubeImage part{{}, whole.axes};
        for (int r = 0; r < 1 << whole.axes; ++r)
          part.corners[r] = whole.at(0.5 * (corner_place(which) + corner_place(r)));
        open.push(integrated(part));
      }
    }
  }

  double by_rule(const mesh::Block<Index>& block, Index element) {
    std::vector<mesh::QuadraturePoint>& rule = rules_[block.shape];
    if (rule.empty()) {
      const casefile::DiscretisationSettings& method = problem_.input.discretisation;
      const Rule& own = rule_of(block.shape, std::min(method.order, 2));
      for (int q = 0; q < own.size && !method.discontinuous; ++q)
        rule.push_back({own.weight[q], basis_at(block.shape, 1, own.point[q])});
      for (const auto& [weight, at] :
           mesh::gauss_rule(block.shape, method.discontinuous ? method.order + 1 : 0))
        rule.push_back({weight, basis_at(block.shape, 1, at)});
    }
    return with_shape(block.shape, [&](auto shape) {
      const mesh::Cell<Element<shape(), 1>> cell(problem_.domain.mesh, element);
      double sum = 0;
      for (const auto& [weight, basis] : rule)
        sum += weight * cell.stretch(basis) * value_at(cell.position(basis));
      return sum;
    });
  }

  const Problem& problem_;
  const expression::Enclosure& formula_;
  double time_;
  std::map<Shape, std::vector<mesh::QuadraturePoint>> rules_;
};

}  // namespace

void warn_of_unresolved_sources(const Problem& problem) {
  using expression::Variable;
  for (const char* key : {"source", "flux"}) {
    for (const casefile::Setting* setting : distinct_settings(problem, {key})) {
      const expression::Expression& formula = setting->scalar();
      if (!formula.varies_in_space() || formula.uses_live_field() ||
          (formula.node().field && formula.node().field->is_resolved))
        continue;
      const auto& run = problem.input.time;
      const std::vector<double> times =
          run && formula.uses(Variable::t) ? LoadTimes(problem, run->end).samples() : std::vector{0.0};
      const std::vector<Chunk> chunks = chunks_with(problem, *setting, key);
      const expression::Enclosure enclosure(formula);
      for (const double time : times) {
        const auto [found, total, size] = RuleComparison(problem, enclosure, time).on(chunks);
        if (std::abs(found - total) <= 0.02 * size) continue;
        warn("unresolved_source",
             "{} varies too much within a cell: it puts in about {:.3g} of its {:.3g}{}. Refine the mesh "
             "there, or give it a region or boundary of its own.",
             setting->place, found, total, problem.input.time ? fmt::format(" at t = {:g}", time) : "");
        break;
      }
    }
  }
}

}  // namespace weft::physics
