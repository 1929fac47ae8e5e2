#include "physics/elasticity/stresses.hpp"

#include "base/parallel.hpp"
#include "kernels/laws.h"
#include "solve/algebra.hpp"

namespace weft::physics {
namespace {

/// Calls `visit(shape, cell, place, nodes)` in the mesh's order.
template <class Visit>
void for_each_cell(const mesh::Mesh& mesh, Visit&& visit) {
  for (Index place = 0; const mesh::Block<Index>& block : mesh.cells()) {
    for (Index cell = 0; cell < block.size(); ++cell) visit(block.shape, cell, place++, block[cell]);
  }
}

/// The materials round each node, ghosts too, as [node][slot] and padded with -1.
std::pair<Array<int>, std::size_t> materials_at_nodes(const partition::DofMap& dofs,
                                                      std::span<const int> materials) {
  for (std::size_t slots = 1;; slots *= 2) {
    Array<int> table = filled(dofs.mesh.points.size() * slots, -1);
    bool fits = true;
    for_each_cell(dofs.mesh, [&](Shape /*shape*/, Index /*cell*/, Index place, std::span<const Index> nodes) {
      for (const Index node : materials[place] < 0 ? nodes.first(0) : nodes) {
        const std::span<int> own(&table[node * slots], slots);
        const auto slot = std::ranges::find_if(
            own, [&](int material) { return material < 0 || material == materials[place]; });
        if (slot != own.end()) *slot = materials[place];
        fits &= slot != own.end();
      }
    });
    if (dofs.comm.any(!fits)) continue;
    dofs.halo.start(table, slots).wait();
    return {std::move(table), slots};
  }
}

}  // namespace

double von_mises_of(std::span<const double> stress) {
  double sum = 0;
  for (int d = 0; d < 3; ++d)
    sum += 0.5 * (stress[d] - stress[(d + 1) % 3]) * (stress[d] - stress[(d + 1) % 3]) +
           3 * stress[3 + d] * stress[3 + d];
  return std::sqrt(sum);
}

void take_pressure(fem::CellValues& stress, const fem::CellValues& other) {
  parallel_for(stress.values.size() / STRESS_ENTRIES, [&](std::size_t node) {
    const std::size_t first = node * STRESS_ENTRIES;
    double rise = 0;
    for (std::size_t i = first; i < first + 3; ++i) rise += (other.values[i] - stress.values[i]) / 3;
    for (std::size_t i = first; i < first + 3; ++i) stress.values[i] += rise;
  });
}

fem::CellValues averaged(const partition::DofMap& dofs, const fem::CellValues& stress,
                         std::span<const int> materials) {
  const auto at_nodes = materials_at_nodes(dofs, materials);
  const auto& table = at_nodes.first;
  const auto slots = at_nodes.second;
  constexpr std::size_t width = STRESS_ENTRIES + 1;  // with the count
  Array<double> sums = filled(table.size() * width, 0.0);
  const auto for_each_corner = [&](auto&& visit) {
    for_each_cell(dofs.mesh, [&](Shape shape, Index cell, Index place, std::span<const Index> nodes) {
      for (int r = 0; r < count_of(nodes) && materials[place] >= 0; ++r) {
        const int* first = &table[nodes[r] * slots];
        visit(shape, cell, r,
              &sums[(std::find(first, first + slots, materials[place]) - table.data()) * width]);
      }
    });
  };
  for_each_corner([&](Shape shape, Index cell, int r, double* sum) {
    for (int k = 0; k < STRESS_ENTRIES; ++k) sum[k] += stress.at(shape, cell, r)[k];
    ++sum[STRESS_ENTRIES];
  });
  dofs.halo.start(sums, slots * width).wait();
  fem::CellValues result = stress;
  for_each_corner([&](Shape shape, Index cell, int r, const double* sum) {
    for (int k = 0; k < STRESS_ENTRIES; ++k) result.at(shape, cell, r)[k] = sum[k] / sum[STRESS_ENTRIES];
  });
  return result;
}

fem::CellValues von_mises_of(const partition::DofMap& dofs, const fem::CellValues& stress) {
  fem::CellValues result(dofs.comm, dofs.mesh, 1);
  parallel_for(result.values.size(), [&](std::size_t i) {
    result.values[i] = von_mises_of(std::span(stress.values).subspan(i * STRESS_ENTRIES));
  });
  return result;
}

double roughness_of(const partition::DofMap& dofs, const fem::CellValues& stress,
                    const fem::CellValues& averages, double least) {
  const auto mean_square = [&](double of_averages) {
    fem::CellValues squares(dofs.comm, dofs.mesh, 1);
    const std::size_t each = std::size_t{STRESS_ENTRIES} * squares.nodes;
    for_each_cell(dofs.mesh, [&](Shape shape, Index cell, Index /*place*/, std::span<const Index> nodes) {
      const std::size_t first = each * squares.place_of(shape, cell);
      double sum = 0;
      for (std::size_t i = first; i < first + STRESS_ENTRIES * nodes.size(); ++i)
        sum += (i % STRESS_ENTRIES < 3 ? 1 : 2) * (stress.values[i] - of_averages * averages.values[i]) *
               (stress.values[i] - of_averages * averages.values[i]);
      std::fill_n(squares.at(shape, cell, 0).data(), nodes.size(), sum / count_of(nodes));
    });
    return fem::tally_of(dofs.comm, dofs.mesh, squares).cells.mean();
  };
  const double jumps = mean_square(1);
  return jumps == 0 ? 0 : std::sqrt(jumps / (mean_square(0) + least * least));
}

double largest_pressure_jump(const partition::DofMap& dofs, const fem::CellValues& stress,
                             const fem::CellValues& averages, double least) {
  const Array<double> jumps = tabulated(stress.values.size() / STRESS_ENTRIES, [&](std::size_t node) {
    double sum = 0;
    for (std::size_t i = node * STRESS_ENTRIES; i < node * STRESS_ENTRIES + 3; ++i)
      sum += stress.values[i] - averages.values[i];
    return sum / 3;
  });
  const double jump = solve::largest_of(dofs.comm, jumps);
  const double size = solve::largest_of(dofs.comm, averages.values);
  return jump == 0 ? 0 : jump / (size + least);
}

}  // namespace weft::physics
