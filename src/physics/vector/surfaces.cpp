#include "physics/vector/surfaces.hpp"

#include "kernels/laws.h"
#include "physics/nodal_shares.hpp"

namespace weft::physics {
namespace {

bool is_surface(const mesh::Label& label) { return label.outer && label.role != mesh::Role::axis; }

/// With the sample's area in it.
Point traction_at(const mesh::Mesh& mesh, const fem::SideSample& sample, const fem::CellValues& stress) {
  Point traction{};
  for (int r = 0; r < count_of(sample.side.cell_nodes(mesh)); ++r) {
    const std::span<const double> own = stress.at(sample.side.cell_shape, sample.side.cell, r);
    for (int d = 0; d < 3; ++d) {
      for (int e = 0; e < 3; ++e)
        traction[d] += sample.basis.value[r] * own[STRESS + symmetric_place(d, e)] * sample.area[e];
    }
  }
  return traction;
}

}  // namespace

void for_each_surface_point(const mesh::Mesh& mesh, std::span<const mesh::CellSide> sides,
                            const std::function<void(const fem::SideSample&)>& take) {
  const fem::Formulas nothing{1, std::vector(mesh.labels.size(), std::vector<expression::Expression>(1))};
  fem::sample_sides({mesh, filled(mesh.points.size(), 0.0), 0, Simd::baseline}, sides, nothing, take);
}

std::vector<mesh::CellSide> own_surface(const mesh::Mesh& mesh, const std::function<bool(Index)>& wanted) {
  return mesh::cell_sides(mesh, [&](const mesh::Block<Index>& block, Index facet) {
    return mesh.owns(block[facet]) && is_surface(mesh.labels[block.labels[facet]]) &&
           wanted(block.labels[facet]);
  });
}

Point vector_at(const mesh::Mesh& mesh, const fem::SideSample& sample, std::span<const double> field,
                int stride) {
  Point sum{};
  for (int r = 0; const std::size_t node : sample.side.cell_nodes(mesh)) {
    for (int d = 0; d < mesh.dimension; ++d) sum[d] += sample.basis.value[r] * field[node * stride + d];
    ++r;
  }
  return sum;
}

std::vector<Point> surface_forces(const partition::DofMap& dofs, const HeldComponents& held,
                                  std::span<const double> reactions, const fem::CellValues& stress,
                                  bool with_free) {
  const mesh::Mesh& mesh = dofs.mesh;
  const std::size_t size = mesh.owned > 0 ? reactions.size() / mesh.owned : 0;
  const std::vector<mesh::CellSide> sides =
      mesh::cell_sides(mesh, [&](const mesh::Block<Index>& block, Index facet) {
        const Index label = block.labels[facet];
        return mesh.labels[label].role != mesh::Role::axis &&
               (with_free || std::ranges::any_of(std::views::iota(0, mesh.dimension),
                                                 [&](int d) { return held.holds(label, d); }));
      });
  NodalShares shares;
  std::vector<double> sums(3 * mesh.labels.size(), 0.0);
  for_each_surface_point(mesh, sides, [&](const fem::SideSample& sample) {
    const Point traction = traction_at(mesh, sample, stress);
    for (int r = 0; const Index node : sample.side.cell_nodes(mesh)) {
      const double value = sample.basis.value[r++];
      for (int d = 0; d < mesh.dimension && value != 0 && node < mesh.owned; ++d) {
        if (held.holds(sample.side.label, d)) {
          shares.add(node * size + d, 3 * sample.side.label + d, value * traction[d],
                     std::abs(value) * length(sample.area));
        } else if (with_free) {
          sums[3 * sample.side.label + d] += value * traction[d];
        }
      }
    }
  });
  shares.distribute(reactions, sums);
  dofs.comm.reduce(sums, MPI_SUM);
  std::vector<Point> forces(mesh.labels.size());
  for (std::size_t i = 0; i < sums.size(); ++i) forces[i / 3][i % 3] = sums[i];
  return forces;
}

std::map<std::string, std::vector<Index>> named_surfaces(const mesh::Mesh& mesh) {
  std::map<std::string, std::vector<Index>> all;
  for (Index label = 0; label < count_of(mesh.labels); ++label) {
    for (const Index group :
         is_surface(mesh.labels[label]) ? mesh.labels[label].groups : std::vector<Index>()) {
      std::vector<Index>& labels = all[mesh.groups[group].title()];
      if (labels.empty() || labels.back() != label) labels.push_back(label);
    }
  }
  return all;
}

}  // namespace weft::physics
