#pragma once

#include "api/mesh_store.hpp"
#include "io/node_orders.hpp"
#include "io/write_results.hpp"
#include "weft/simulation.hpp"

namespace weft::api {

/// Brings what lies on a distributed mesh to every rank, in the order of a `Result`. Every call is
/// collective.
class Gathering {
 public:
  /// `passed` may be null. All must outlive this.
  Gathering(const Comm& comm, const mesh::Mesh& mesh, const casefile::Case& input, const PassedMesh* passed);

  /// Sets a result's mesh and regions.
  void add_mesh(Result& result, io::NodeConvention convention) const;
  FieldArray field(const io::Field& field) const;
  /// Of a matrix and a load on the mesh's own dof map.
  SparseSystem system(const partition::DofMap& dofs, std::span<const double> matrix,
                      std::span<const double> load) const;

 private:
  /// From the owned nodes' rows of a table. A place that no node has keeps what `all` has there.
  template <class T>
  std::vector<T> on_points(std::span<const T> owned, std::size_t width, std::vector<T> all) const;
  std::vector<double> coordinates() const;

  Comm comm_;
  const mesh::Mesh& mesh_;
  io::OutputOrder cells_;
  std::vector<GlobalIndex> places_;  ///< of the nodes of all ranks, one rank after the other
  std::vector<GlobalIndex> place_of_id_;
  std::vector<Point> passed_points_;  ///< if they keep their places
  std::size_t point_count_ = 0;
};

}  // namespace weft::api
