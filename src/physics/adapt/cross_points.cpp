#include "physics/adapt/cross_points.hpp"

#include <numbers>

#include "base/sort.hpp"
#include "expression/evaluator.hpp"

namespace weft::physics {
namespace {

/// Below this, a chequerboard's singularity is no stronger than that of a crack.
constexpr double least_contrast = 5.8;

struct ConductingCell {
  std::span<const Index> corners;
  double diffusivity;
};

/// With the trace of the diffusivity at the centre of each.
std::vector<ConductingCell> conducting_cells(const Linearisation& equations) {
  const fem::Snapshot snapshot = equations.snapshot();
  std::vector<ConductingCell> cells;
  std::map<Index, std::vector<Index>> of_label;
  for (const mesh::Block<Index>& block : snapshot.mesh.cells()) {
    for (Index cell = 0; cell < block.size(); ++cell) {
      of_label[block.labels[cell]].push_back(count_of(cells));
      cells.push_back({block[cell].first(block.corners()), 0});
    }
  }
  for (const auto& [label, members] : of_label) {
    expression::Expression trace;
    for (int d = 0; d < snapshot.mesh.dimension; ++d)
      trace =
          trace + diffusivity_entry(equations.system.problem.labels[label].settings.at("diffusivity"), d, d);
    Array<Point> centres;
    Array<double> u;
    for (const Index cell : members) {
      centres.push_back(mesh::mean_over(snapshot.mesh.points, cells[cell].corners));
      u.push_back(snapshot.u[cells[cell].corners[0]]);
    }
    for (Index i = 0; const double value : expression::evaluate(trace, centres, 0, snapshot.simd, u))
      cells[members[i++]].diffusivity = value;
  }
  return cells;
}

/// The most by which one of a vertex's cells conducts better than the best path, through their faces, from it
/// to the best of them or, if the vertex is `fixed`, to a face that is.
double contrast_round(std::vector<ConductingCell> cells, Index vertex, std::span<const std::uint8_t> fixed,
                      int dimension) {
  const auto has_face_where = [&](const ConductingCell& cell, auto&& holds) {
    return std::ranges::count_if(cell.corners, holds) >= dimension;
  };
  std::ranges::sort(cells, std::greater(), &ConductingCell::diffusivity);
  const double worst = cells.back().diffusivity;
  if (!(worst > 0 && cells[0].diffusivity > least_contrast * worst)) return 1;
  // Every path is at least as good as the worst cell.
  std::erase_if(cells, [&](const ConductingCell& cell) { return cell.diffusivity == worst; });
  std::vector<double> paths(cells.size(), worst);
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (fixed[vertex] == 0 ? i == 0
                           : has_face_where(cells[i], [&](Index corner) { return fixed[corner] != 0; }))
      paths[i] = cells[i].diffusivity;
  }
  double contrast = 1;
  while (!cells.empty()) {
    const auto best = std::ranges::max_element(paths) - paths.begin();
    const ConductingCell reached = std::exchange(cells[best], cells.back());
    const double path = std::exchange(paths[best], paths.back());
    cells.pop_back();
    paths.pop_back();
    contrast = std::max(contrast, reached.diffusivity / path);
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const double through = std::min(path, cells[i].diffusivity);
      if (through > paths[i] && has_face_where(cells[i], [&](Index corner) {
            return std::ranges::count(reached.corners, corner) > 0;
          }))
        paths[i] = through;
    }
  }
  return contrast;
}

/// On a chequerboard u goes as r^exponent (Kellogg, 1974), and the error's energy as order^(-4 exponent).
double part_found(double contrast, int order) {
  const double exponent = 4 / std::numbers::pi * std::atan(1 / std::sqrt(contrast));
  return 1 - std::pow(order / (order + 1.0), 4 * exponent);
}

}  // namespace

Array<double> parts_found_at_cross_points(const Linearisation& equations) {
  const partition::DofMap& dofs = equations.system.dofs();
  const std::vector<ConductingCell> cells = conducting_cells(equations);
  const auto at_vertex = bucket_sort<Index>(count_of(cells), dofs.rows(), [&](Index cell, auto&& put) {
    for (const Index corner : cells[cell].corners) {
      if (corner < dofs.rows()) put(corner, cell);
    }
  });
  Array<double> parts = filled(dofs.ghosted_size(), 1.0);
  parallel_for(dofs.rows(), [&](Index vertex) {
    const std::span<const Index> own = at_vertex[vertex];
    if (std::ranges::all_of(own,
                            [&](Index cell) { return cells[cell].diffusivity == cells[own[0]].diffusivity; }))
      return;
    std::vector<ConductingCell> around(own.size());
    std::ranges::transform(own, around.begin(), [&](Index cell) { return cells[cell]; });
    const double contrast = contrast_round(std::move(around), vertex, equations.fixed(), dofs.mesh.dimension);
    if (contrast > least_contrast) parts[vertex] = part_found(contrast, dofs.mesh.order());
  });
  dofs.update_ghosts(parts);
  return tabulated(cells.size(), [&](std::size_t cell) {
    return parts[std::ranges::min(cells[cell].corners, {}, [&](Index corner) { return parts[corner]; })];
  });
}

}  // namespace weft::physics
