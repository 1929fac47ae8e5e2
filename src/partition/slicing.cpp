#include "partition/slicing.hpp"

#include "mesh/node_keys.hpp"
#include "mesh/sides.hpp"

namespace weft::partition {

mesh::MeshSlice slice_of(const Domain& domain, const std::function<bool(Index label)>& kept) {
  const mesh::Mesh& mesh = domain.mesh;
  mesh::MeshSlice slice{mesh.name, mesh.dimension, mesh.groups, mesh.labels, {}, {}};
  slice.points = mesh::points_by_id(domain.comm, std::span(mesh.vertex_ids).first(mesh.owned), mesh.points,
                                    domain.total_rows);
  slice.curvature.entries = mesh.curvature.entries;
  const auto add = [&](const mesh::Block<Index>& block, Index element) {
    std::array<GlobalIndex, max_corners> ids{};
    std::ranges::transform(block[element], ids.begin(),
                           [&](Index vertex) { return mesh.vertex_ids[vertex]; });
    slice.blocks[block.shape].add(std::span(ids).first(block.corners()), block.numbers[element],
                                  block.labels[element]);
  };
  for (const mesh::Block<Index>& block : mesh.cells()) {
    for (Index cell = 0; cell < block.size(); ++cell) {
      if (mesh.owns(block[cell]) && kept(block.labels[cell])) add(block, cell);
    }
  }
  const auto is_tagged = [&](const mesh::Block<Index>& block, Index facet) {
    return mesh.owns(block[facet]) && !mesh.labels[block.labels[facet]].groups.empty();
  };
  std::pair last{Shape::segment, Index{-1}};
  for (const mesh::CellSide& side : mesh::cell_sides(mesh, is_tagged)) {
    const std::pair facet{side.shape, side.facet};
    if (kept(side.cell_label) && std::exchange(last, facet) != facet)
      add(mesh.blocks[side.shape], side.facet);
  }
  return slice;
}

}  // namespace weft::partition
