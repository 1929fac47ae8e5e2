// The part of sampling.hpp that goes point by point, through cells of any shape.
#include <map>

#include "expression/evaluator.hpp"
#include "fem/sampling.hpp"
#include "mesh/curvature.hpp"
#include "mesh/mapping.hpp"

namespace weft::fem {
namespace {

/// Evaluates one label's formulas at a few points of a cell.
class CellSampler {
 public:
  CellSampler(const Snapshot& snapshot, const std::vector<expression::Expression>& formulas,
              std::span<const Point> flow)
      : snapshot_(snapshot),
        flow_(flow),
        program_(expression::compile(formulas, snapshot.time)),
        evaluator_(program_, max_points, snapshot.simd),
        values_(formulas.size()) {}

  /// Sets the variables of one point.
  mesh::CellMap put(int point, Shape shape, std::span<const Index> nodes, const Basis& basis) {
    mesh::NodePoints positions;
    std::ranges::transform(nodes, positions.begin(), [&](Index node) { return snapshot_.mesh.points[node]; });
    const mesh::CellMap map(shape, std::span(positions).first(nodes.size()), basis);
    const std::span<const double> u = snapshot_.u;
    double value = u[nodes[0]];
    Point vector{};
    for (int r = 0; r < count_of(nodes); ++r) {
      const double rise = u[nodes[r]] - u[nodes[0]];
      value += basis.value[r] * rise;
      vector = vector + (flow_.empty() ? rise * map.gradient(basis, r) : basis.value[r] * flow_[nodes[r]]);
    }
    for (int d = 0; d < 3; ++d) {
      evaluator_.input(d)[point] = map.inside()[d];
      evaluator_.input(static_cast<int>(expression::Variable::flow_x) + d)[point] = vector[d];
    }
    evaluator_.input(static_cast<int>(expression::Variable::u))[point] = value;
    return map;
  }

  void run(int points) { evaluator_.run(points); }

  std::span<const double> values(int point) {
    for (int k = 0; k < count_of(values_); ++k) values_[k] = evaluator_.output(k)[point];
    return values_;
  }

 private:
  const Snapshot& snapshot_;
  std::span<const Point> flow_;
  expression::Program program_;
  expression::Evaluator evaluator_;
  std::vector<double> values_;
};

std::vector<mesh::QuadraturePoint> side_rule(const mesh::CellSide& side, int order, SidePoints where) {
  std::vector<mesh::RulePoint> points;
  if (where == SidePoints::quadrature) points = mesh::gauss_rule(side.shape, order + 1);
  for (int node = 0; node < nodes_of(side.shape, order) && where == SidePoints::nodes; ++node)
    points.push_back({0, reference_node(side.shape, node)});
  std::vector<mesh::QuadraturePoint> rule(points.size());
  std::ranges::transform(points, rule.begin(), [&](const mesh::RulePoint& point) {
    return mesh::QuadraturePoint{point.weight,
                                 mesh::basis_on_side(side.cell_shape, order, side.side, point.at)};
  });
  return rule;
}

}  // namespace

void sample_sides(const Snapshot& snapshot, std::span<const mesh::CellSide> sides, const Formulas& formulas,
                  const std::function<void(const SideSample&)>& take, SidePoints where,
                  std::span<const Point> flow) {
  const mesh::Mesh& mesh = snapshot.mesh;
  std::map<std::pair<Shape, int>, std::vector<mesh::QuadraturePoint>> rules;
  std::map<Index, CellSampler> samplers;
  for (const mesh::CellSide& side : sides) {
    const std::vector<expression::Expression>& wanted = formulas.of_label[side.cell_label];
    if (wanted.empty()) continue;
    CellSampler& sampler = samplers.try_emplace(side.cell_label, snapshot, wanted, flow).first->second;
    std::vector<mesh::QuadraturePoint>& rule = rules[{side.cell_shape, side.side}];
    if (rule.empty()) rule = side_rule(side, mesh.order(), where);
    std::array<Point, max_points> areas;
    for (int q = 0; q < count_of(rule); ++q) {
      const mesh::CellMap map = sampler.put(q, side.cell_shape, side.cell_nodes(mesh), rule[q].basis);
      areas[q] = rule[q].weight * mesh.girth(map.position()) * map.area(side.side);
    }
    sampler.run(count_of(rule));
    for (int q = 0; q < count_of(rule); ++q) take({side, rule[q].basis, areas[q], sampler.values(q)});
  }
}

std::vector<double> at_probes(const Comm& comm, const Snapshot& snapshot, const Formulas& formulas,
                              const mesh::Probes& probes) {
  const mesh::Mesh& mesh = snapshot.mesh;
  std::vector<double> values(probes.size() * formulas.width, 0.0);
  std::map<Index, CellSampler> samplers;
  for (const auto& [probe, shape, cell, at] : probes.places()) {
    const Index label = mesh.blocks[shape].labels[cell];
    CellSampler& sampler =
        samplers.try_emplace(label, snapshot, formulas.of_label[label], std::span<const Point>())
            .first->second;
    sampler.put(0, shape, mesh.blocks[shape][cell], basis_at(shape, mesh.order(), at));
    sampler.run(1);
    std::ranges::copy(sampler.values(0), values.begin() + probe * formulas.width);
  }
  comm.reduce(values, MPI_SUM);
  return values;
}

}  // namespace weft::fem
