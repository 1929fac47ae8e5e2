#include "physics/adapt/refiner.hpp"

#include "base/log.hpp"
#include "base/memory.hpp"
#include "mesh/refine.hpp"
#include "partition/slicing.hpp"
#include "physics/adapt/marking.hpp"

namespace weft::physics {
namespace {

/// Of the unknowns in a round. The rounds before the last then cost less than it does together, and each mesh
/// still follows from a fresh estimate.
constexpr double most_growth = 3, least_growth = 1.2;
/// The estimate keeps a few vectors and the adjoint's matrix or, at order 1, the nodes of order 2.
double estimate_overhead(int order) { return order == 1 ? 5 : 1.7; }

template <class Mesh>
double count_cells_of(const Comm& comm, const Mesh& mesh, auto&& weight) {
  double cells = 0;
  for (const auto& block : mesh.blocks.of_dimension(mesh.dimension)) {
    for (Index cell = 0; cell < block.size(); ++cell) cells += weight(block, cell);
  }
  return comm.sum(cells);
}

}  // namespace

Refiner::Refiner(const casefile::Case& input, LoadedMesh first, Distribution distribution, Timings& timings)
    : input_(input),
      distribution_(std::move(distribution)),
      timings_(timings),
      master_(std::move(first)),
      bisects_(!domain().comm.any(std::ranges::any_of(domain().mesh.cells(), [](const auto& block) {
        return !is_simplex(block.shape) && block.size() > 0;
      }))) {}

LoadedMesh Refiner::for_case(LoadedMesh loaded) const {
  if (input_.discretisation.order == 1) loaded.domain.mesh.curvature = {};
  timings_.measure(Phase::partition, [&] { part_cells(loaded, distribution_); });
  return loaded;
}

double Refiner::memory_mb(const mesh::Mesh& mesh) const {
  const double bytes = count_cells_of(domain().comm, mesh, [&](const mesh::Block<Index>& block, Index cell) {
    return mesh.owns(block[cell]) ? cell_bytes_of(distribution_, block.shape) : 0;
  });
  return estimate_overhead(input_.discretisation.order) * bytes / (1 << 20);
}

// A finer mesh has fewer of its nodes on its surface, and so fewer for each cell.
double Refiner::unknowns_of(const mesh::MeshSlice& slice, double unknowns) const {
  const Comm& comm = domain().comm;
  const mesh::Mesh& mesh = domain().mesh;
  const double by_vertices =
      comm.sum<double>(count_of(slice.points)) / static_cast<double>(domain().total_rows);
  const double by_cells =
      count_cells_of(comm, slice, [](const auto& /*block*/, Index /*cell*/) { return 1; }) /
      count_cells_of(comm, mesh,
                     [&](const auto& block, Index cell) { return mesh.owns(block[cell]) ? 1 : 0; });
  return unknowns * (input_.discretisation.order == 1 ? by_vertices : std::max(by_vertices, by_cells));
}

// What is needed is shared evenly among the rounds that it takes, so that the last is no small step.
std::optional<mesh::MeshSlice> Refiner::bisected(std::span<const double> shares, double part, double unknowns,
                                                 double most) const {
  const Marking marking(domain(), shares, input_.discretisation.order);
  if (marking.is_exhausted()) return {};
  const double needed = std::max(least_growth, marking.growth_for(part));
  double growth =
      std::min(std::pow(needed, 1 / std::ceil(std::log(needed) / std::log(most_growth))), most / unknowns);
  const double allowed = std::min(most, 2.5 * growth * unknowns);
  for (int attempt = 0;; ++attempt) {
    mesh::MeshSlice slice = partition::bisect(domain(), marking.grading(growth));
    const double reached = unknowns_of(slice, unknowns);
    // Of very few cells, a small growth may halve none.
    const bool has_grown = reached > unknowns;
    if ((has_grown && reached <= allowed) || attempt == 4) return slice;
    growth = has_grown ? 1 + 0.9 * (growth - 1) * (allowed - unknowns) / (reached - unknowns) : 1.5 * growth;
  }
}

std::optional<Refiner::Limit> Refiner::refine(std::span<const double> shares, double part, double unknowns) {
  const Comm comm = domain().comm;
  constexpr double idle_mb = 250;
  const double by_memory =
      unknowns * (0.85 * usable_memory_mb(comm) - idle_mb * comm.size()) / memory_mb(domain().mesh);
  const double by_case = input_.adapt ? input_.adapt->max_unknowns : HUGE_VAL;
  const double most = std::min(by_case, by_memory);
  const Limit limit = by_case <= by_memory ? Limit::unknowns : Limit::memory;
  // Uniform refinement gives about 2^d times the unknowns, and at the least half of that.
  if (unknowns * (bisects_ ? least_growth : 1 << (domain().mesh.dimension - 1)) > most) return limit;

  std::optional<mesh::MeshSlice> finer = timings_.measure(Phase::partition, [&] {
    if (bisects_) return bisected(shares, part, unknowns, most);
    std::optional slice = partition::slice_of(domain(), [](Index /*label*/) { return true; });
    mesh::refine(comm, *slice);
    slice->lineage = {};
    return slice;
  });
  if (!finer || comm.sum<GlobalIndex>(count_of(finer->points)) == domain().total_rows) return Limit::rounding;
  if (unknowns_of(*finer, unknowns) > most) return limit;
  Distribution whole = distribution_;
  whole.cuts = {};
  master_ = spread_mesh(comm, std::move(*finer), timings_, whole);
  master_.estimated_memory_mb = memory_mb(domain().mesh);
  return {};
}

}  // namespace weft::physics
