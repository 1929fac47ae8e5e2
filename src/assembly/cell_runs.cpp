#include "assembly/cell_runs.hpp"

#include <map>

#include "mesh/mapping.hpp"

namespace weft::assembly {
namespace {

bool has_node_within(std::span<const Index> nodes, Index first, Index end) {
  return std::ranges::any_of(nodes, [=](Index node) { return node >= first && node < end; });
}

}  // namespace

std::vector<CellRun> cell_runs(const mesh::Mesh& mesh, Index first, Index end) {
  std::vector<CellRun> runs;
  for (const mesh::Block<Index>& block : mesh.cells()) {
    for (Index cell = 0; cell < block.size();) {
      const Index label = block.labels[cell];
      CellRun run{block.shape, -1, is_affine(block.shape) && (block.order == 1 || !block.is_curved(cell)),
                  label, label};
      for (const Index last = block.end_of_run(cell); cell < last; ++cell) {
        if (has_node_within(block[cell], first, end)) run.cells.push_back(cell);
      }
      if (!run.cells.empty()) runs.push_back(std::move(run));
    }
  }
  return runs;
}

std::vector<CellRun> side_runs(const mesh::Mesh& mesh, std::span<const mesh::CellSide> sides, Index first,
                               Index end) {
  std::map<std::tuple<Shape, int, Index, Index, double>, Array<Index>> cells;
  for (std::size_t i = 0; i < sides.size(); ++i) {
    const mesh::CellSide& side = sides[i];
    const bool has_twin = std::ranges::any_of(std::array{i - 1, i + 1}, [&](std::size_t j) {
      return j < sides.size() && sides[j].shape == side.shape && sides[j].facet == side.facet;
    });
    if (has_node_within(side.nodes(mesh), first, end))
      cells[{side.cell_shape, side.side, side.cell_label, side.label, has_twin ? 0.5 : 1}].push_back(
          side.cell);
  }
  std::vector<CellRun> runs;
  for (auto& [key, members] : cells) {
    const auto [shape, side, cell_label, label, share] = key;
    runs.push_back(
        {shape, side, is_affine(shape) && mesh.order() == 1, cell_label, label, share, std::move(members)});
  }
  return runs;
}

void RunRule::lower(Shape shape) {
  const Rule& rule = rule_of(shape, 1);
  points.resize(rule.size);
  for (int q = 0; q < rule.size; ++q) points[q] = {rule.weight[q], basis_at(shape, order, rule.point[q])};
}

void RunRule::average() {
  mesh::QuadraturePoint mean{};
  for (const mesh::QuadraturePoint& point : points) mean.weight += point.weight;
  for (const mesh::QuadraturePoint& point : points) {
    for (std::size_t r = 0; r < mean.basis.value.size(); ++r) {
      mean.basis.value[r] += point.weight / mean.weight * point.basis.value[r];
      for (int axis = 0; axis < 3; ++axis)
        mean.basis.gradient[axis][r] += point.weight / mean.weight * point.basis.gradient[axis][r];
    }
  }
  points = {mean};
}

RunRule::RunRule(const CellRun& run, int the_order, mesh::Accuracy accuracy) : order(the_order) {
  if (run.side < 0) {
    points = mesh::quadrature(run.shape, order, accuracy);
    return;
  }
  double weights = 0;
  for (const auto& [weight, at] : mesh::gauss_rule(info(run.shape).sides[run.side].shape, order + 1)) {
    points.push_back({run.share * weight, mesh::basis_on_side(run.shape, order, run.side, at)});
    weights += weight;
  }
  std::vector<Point> corners(corners_of(run.shape));
  for (int r = 0; r < count_of(corners); ++r) corners[r] = reference_corner(run.shape, r);
  const mesh::QuadraturePoint centre = mesh::quadrature(run.shape, 1, mesh::Accuracy::centroid)[0];
  area = mesh::CellMap(run.shape, corners, centre.basis).area(run.side);
  thickness = centre.weight / weights;
}

}  // namespace weft::assembly
