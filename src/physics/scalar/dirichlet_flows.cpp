#include "physics/scalar/dirichlet_flows.hpp"

#include <map>

#include "physics/nodal_shares.hpp"
#include "physics/scalar/results.hpp"

namespace weft::physics {

DirichletFlows::DirichletFlows(const Discretisation& system)
    : system_(system),
      fluxes_(flux_formulas(system.dofs().mesh, system.problem.labels)),
      is_shared_(system.dofs().mesh.points.size(), 0) {
  const mesh::Mesh& mesh = system.dofs().mesh;
  const std::vector<LabelSettings>& labels = system.problem.labels;
  Array<Index> holders = filled(mesh.owned, -1);
  const Array<std::uint8_t> fixes =
      tabulated(count_of(labels), [&](Index label) -> std::uint8_t { return has_value(label) ? 1 : 0; });
  for (const mesh::Block<Index>& block : mesh.facets()) {
    for (Index facet = 0; facet < block.size(); ++facet) {
      const Index label = block.labels[facet];
      for (const Index node : block[facet]) {
        if (node >= mesh.owned || fixes[label] == 0) continue;
        const Index other = std::exchange(holders[node], label);
        if (other >= 0 && other != label && labels[other].boundaries != labels[label].boundaries)
          is_shared_[node] = 1;
      }
    }
  }
  sides_ = mesh::cell_sides(mesh, [&](const mesh::Block<Index>& block, Index facet) {
    return fixes[block.labels[facet]] != 0 &&
           std::ranges::any_of(block[facet], [&](Index node) { return is_shared_[node] != 0; });
  });
}

fem::Snapshot DirichletFlows::snapshot(const Solution& solution) const {
  return {system_.dofs().mesh, solution.u.values, solution.time, system_.problem.resources.simd};
}

std::vector<double> DirichletFlows::of(const Solution& solution) const {
  const mesh::Mesh& mesh = system_.dofs().mesh;
  const Comm& comm = system_.dofs().comm;
  const auto inflow_at = [](const fem::SideSample& sample) {
    return -dot({sample.values[0], sample.values[1], sample.values[2]}, sample.area);
  };
  std::vector<double> flows(mesh.labels.size(), 0.0);
  if (!comm.any(!solution.reactions.empty())) {
    const auto is_wanted = [&](const mesh::Block<Index>& block, Index facet) {
      return mesh.owns(block[facet]) && has_value(block.labels[facet]);
    };
    fem::sample_sides(snapshot(solution), mesh::cell_sides(mesh, is_wanted), fluxes_,
                      [&](const fem::SideSample& sample) { flows[sample.side.label] += inflow_at(sample); });
    comm.reduce(flows, MPI_SUM);
    return flows;
  }

  NodalShares shares;
  fem::sample_sides(snapshot(solution), sides_, fluxes_, [&](const fem::SideSample& sample) {
    for (int r = 0; const Index node : sample.side.cell_nodes(mesh)) {
      const double value = sample.basis.value[r++];
      if (value != 0 && is_shared_[node] != 0)
        shares.add(node, sample.side.label, value * inflow_at(sample), std::abs(value) * length(sample.area));
    }
  });
  shares.distribute(solution.reactions, flows);
  system_.dirichlet()->for_each_owned(
      [&](Index label, Index node) { flows[label] += is_shared_[node] != 0 ? 0 : solution.reactions[node]; });
  comm.reduce(flows, MPI_SUM);
  return flows;
}

}  // namespace weft::physics
