#pragma once

#include <string>

#include "io/hdf5.hpp"
#include "io/output_order.hpp"
#include "io/write_grid.hpp"
#include "mesh/mesh.hpp"

namespace weft {

/// Writes a mesh and fields on it, with vertices in the input's order and cells in it by shape. Every call is
/// collective.
class MeshWriter {
 public:
  MeshWriter(const Comm& comm, const Mesh& mesh);

  /// The grid has the region of each cell as an attribute. The file also gets the groups and the tagged
  /// facets, so that it reads back as the same mesh.
  Grid write_mesh(Hdf5File& file) const;

  /// `values` is [vertex][width], or [cell][width] over the blocks of cells in turn.
  void write_field(Hdf5File& file, const std::string& dataset, bool on_cells, const Array<double>& values,
                   int width) const;

  /// This rank's piece of those values, in the file's order.
  Array<double> arranged(bool on_cells, const Array<double>& values, int width) const {
    return (on_cells ? cells_ : vertices_).arrange(values, width);
  }

 private:
  template <class Id>
  void write_elements(Hdf5File& file, int dimension, const OutputOrder& order, Grid& grid) const;

  Comm comm_;
  const Mesh& mesh_;
  OutputOrder vertices_, cells_;
};

}  // namespace weft
