#pragma once

#include "mesh/locate.hpp"
#include "mesh/mesh.hpp"
#include "mesh/tally.hpp"

namespace weft::fem {

/// A field that may jump between cells: some numbers at each node of each cell, over a mesh's blocks in turn.
class CellValues {
 public:
  /// Zeros. Collective.
  CellValues(const Comm& comm, const mesh::Mesh& mesh, int the_width);
  /// From components `first` and on of a continuous field, which is [node][stride]. Collective.
  static CellValues of_nodes(const Comm& comm, const mesh::Mesh& mesh, std::span<const double> field,
                             int stride = 1, int first = 0, int width = 1);

  /// Some of its components.
  CellValues part(int first, int count) const;

  Index place_of(Shape shape, Index cell) const { return first_cell_[static_cast<int>(shape)] + cell; }
  std::span<double> at(Shape shape, Index cell, int node) {
    return std::span(values).subspan(offset_of(shape, cell, node), width);
  }
  std::span<const double> at(Shape shape, Index cell, int node) const {
    return std::span(values).subspan(offset_of(shape, cell, node), width);
  }

  int width = 0;
  int nodes = 0;         ///< the most that a cell has on any rank
  Array<double> values;  ///< [cell][node][width]

 private:
  CellValues() = default;

  std::size_t offset_of(Shape shape, Index cell, int node) const {
    return (static_cast<std::size_t>(place_of(shape, cell)) * nodes + node) * width;
  }

  std::array<Index, all_shapes.size()> first_cell_{};
};

/// Of a field with one component. Collective.
mesh::Tallies tally_of(const Comm& comm, const mesh::Mesh& mesh, const CellValues& field);

/// Its values at some probes, as [probe][component]. Collective.
std::vector<double> at_probes(const Comm& comm, const mesh::Mesh& mesh, const CellValues& field,
                              const mesh::Probes& probes);

}  // namespace weft::fem
