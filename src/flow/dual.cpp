#include "flow/dual.hpp"

#include <algorithm>
#include <map>

#include "mesh/cell.hpp"

namespace weft::flow {
namespace {

/// The gradients of a simplex's barycentric coordinates, times its volume.
template <Shape S>
std::array<Point, corners_of(S)> scaled_gradients(const mesh::Cell<Element<S, 1>>& cell) {
  const double volume = cell.rule().size * cell.rule().weight[0] * cell.stretch(cell.centroid());
  const auto directions = cell.inverse(cell.centroid());
  std::array<Point, corners_of(S)> gradients{};
  for (int axis = 0; axis < cell.axes; ++axis) {
    gradients[axis + 1] = volume * directions[axis];
    gradients[0] = gradients[0] - gradients[axis + 1];
  }
  return gradients;
}

template <Shape S>
void sum_areas(const partition::Domain& domain, Array<Point>& areas) {
  const mesh::Block<Index>& cells = domain.mesh.blocks[S];
  parallel_for_each(domain.tiling.threads(), [&](int thread) {
    const auto is_mine = [&](Index vertex) { return domain.tiling.owns(thread, vertex); };
    for (Index index = 0; index < cells.size(); ++index) {
      const std::span<const Index> corners = cells[index];
      if (std::ranges::none_of(corners, is_mine)) continue;
      const auto gradients = scaled_gradients(mesh::Cell<Element<S, 1>>(domain.mesh, index));
      for (int r = 0; r < corners_of(S); ++r) {
        for (int s = 0; s < corners_of(S) && is_mine(corners[r]); ++s) {
          if (s == r) continue;
          Point& area = areas[domain.pattern.place_of(corners[r], corners[s])];
          area = area + (1.0 / corners_of(S)) * (gradients[s] - gradients[r]);
        }
      }
    }
  });
}

/// A facet does not know which way it faces, so each is looked up from its cell. The corners of both are in
/// order of their ids.
template <Shape S>
std::vector<CellSidet> outer_facets(const mesh::Mesh& mesh, std::span<const FlowBoundary> kinds) {
  constexpr int dimension = dimension_of(S);
  using Corners = std::array<Index, 3>;
  std::map<Corners, Index> labels;
  Array<std::uint8_t> on_boundary(mesh.points.size(), 0);
  const mesh::Block<Index>& listed = mesh.facets().front();
  for (Index facet = 0; facet < listed.size(); ++facet) {
    if (!mesh.labels[listed.labels[facet]].outer) continue;
    Corners corners{};
    std::ranges::copy(listed[facet], corners.begin());
    labels[corners] = listed.labels[facet];
    for (const Index vertex : listed[facet]) on_boundary[vertex] = 1;
  }

  std::vector<CellSidet> facets;
  const mesh::Block<Index>& cells = mesh.blocks[S];
  for (Index cell = 0; cell < cells.size(); ++cell) {
    if (std::ranges::count_if(cells[cell], [&](Index vertex) { return on_boundary[vertex]; }) < dimension)
      continue;
    for (int opposite = 0; opposite <= dimension; ++opposite) {
      Corners corners{};
      std::ranges::remove_copy(cells[cell], corners.begin(), cells[cell][opposite]);
      const auto found = labels.find(corners);
      if (found == labels.end()) continue;
      facets.push_back({corners, found->second, kinds[found->second],
                        -dimension * scaled_gradients(mesh::Cell<Element<S, 1>>(mesh, cell))[opposite]});
    }
  }
  return facets;
}

}  // namespace

Dual::Dual(const partition::Domain& the_domain, std::span<const FlowBoundary> kinds,
           GradientWeights weighting)
    : domain(the_domain),
      areas(domain.pattern.size()),
      weights(domain.pattern.size()),
      inverses(domain.mesh.owned) {
  const mesh::Mesh& mesh = domain.mesh;
  domain.for_each_row([&](Index row) {
    std::array<Point, 3> moments{};
    if (mesh.dimension == 2) moments[2][2] = 1;
    domain.pattern.for_each_entry(row, [&](Index column, std::size_t place) {
      const Point step = mesh.points[column] - mesh.points[row];
      areas[place] = {};
      weights[place] = column == row ? 0 : weighting == GradientWeights::unit ? 1 : 1 / dot(step, step);
      for (int d = 0; d < 3; ++d) moments[d] = moments[d] + (weights[place] * step[d]) * step;
    });
    const auto& [a, b, c] = moments;
    const double scale = 0.5 / dot(a, cross(b, c));
    inverses[row] = {scale * cross(b, c), scale * cross(c, a), scale * cross(a, b)};
  });
  if (mesh.dimension == 2) {
    sum_areas<Shape::triangle>(domain, areas);
    facets = outer_facets<Shape::triangle>(mesh, kinds);
  } else {
    sum_areas<Shape::tetrahedron>(domain, areas);
    facets = outer_facets<Shape::tetrahedron>(mesh, kinds);
  }
  for (int thread = 0; thread < domain.tiling.threads(); ++thread, facets_by_thread.close()) {
    std::ranges::copy_if(facets, std::back_inserter(facets_by_thread.items), [&](const CellSidet& facet) {
      return std::ranges::any_of(std::span(facet.corners).first(mesh.dimension),
                                 [&](Index vertex) { return domain.tiling.owns(thread, vertex); });
    });
  }
}

}  // namespace weft::flow
