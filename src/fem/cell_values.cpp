#include "fem/cell_values.hpp"

#include "base/parallel.hpp"
#include "mesh/cell.hpp"

namespace weft::fem {

CellValues::CellValues(const Comm& comm, const mesh::Mesh& mesh, int the_width) : width(the_width) {
  Index cells = 0;
  for (const mesh::Block<Index>& block : mesh.cells()) {
    first_cell_[static_cast<int>(block.shape)] = std::exchange(cells, cells + block.size());
    if (block.size() > 0) nodes = std::max(nodes, block.nodes());
  }
  nodes = comm.max(nodes);
  values = filled(static_cast<std::size_t>(cells) * nodes * width, 0.0);
}

CellValues CellValues::of_nodes(const Comm& comm, const mesh::Mesh& mesh, std::span<const double> field,
                                int stride, int first, int width) {
  CellValues result(comm, mesh, width);
  for (const mesh::Block<Index>& block : mesh.cells()) {
    parallel_for(block.size(), [&](Index cell) {
      for (int r = 0; const std::size_t node : block[cell])
        std::copy_n(&field[node * stride + first], width, result.at(block.shape, cell, r++).begin());
    });
  }
  return result;
}

CellValues CellValues::part(int first, int count) const {
  CellValues result;
  std::tie(result.width, result.nodes, result.first_cell_) = std::tuple(count, nodes, first_cell_);
  result.values = tabulated(values.size() / width * count,
                            [&](std::size_t i) { return values[i / count * width + first + i % count]; });
  return result;
}

mesh::Tallies tally_of(const Comm& comm, const mesh::Mesh& mesh, const CellValues& field) {
  std::vector of_thread(thread_count(), std::vector<mesh::Tally>(mesh.labels.size()));
  for (const mesh::Block<Index>& block : mesh.cells()) {
    mesh::for_each_element(mesh, block, [&](int thread, const auto& cell) {
      if (!mesh.owns(cell.vertices())) return;
      mesh::Tally& tally = of_thread[thread][block.labels[cell.index()]];
      ++tally.elements;
      for (int r = 0; const double share : cell.shares()) {
        const double value = field.at(block.shape, cell.index(), r++)[0];
        tally.add({0, share, share * value, value, value});
      }
    });
  }
  return mesh::grouped_tallies(comm, mesh, of_thread);
}

std::vector<double> at_probes(const Comm& comm, const mesh::Mesh& mesh, const CellValues& field,
                              const mesh::Probes& probes) {
  std::vector<double> values(probes.size() * field.width, 0.0);
  for (const auto& [probe, shape, cell, at] : probes.places()) {
    const Basis basis = basis_at(shape, mesh.order(), at);
    for (int r = 0; r < nodes_of(shape, mesh.order()); ++r) {
      for (int k = 0; k < field.width; ++k)
        values[probe * field.width + k] += basis.value[r] * field.at(shape, cell, r)[k];
    }
  }
  comm.reduce(values, MPI_SUM);
  return values;
}

}  // namespace weft::fem
