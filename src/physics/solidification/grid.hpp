#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "physics/model.hpp"
#include "stars/stencil.hpp"

namespace weft::physics {

/// Whether a case's nodes are a square lattice, which needs neither stars nor a partitioner.
bool is_square_lattice(const casefile::Case& input);

/// The nodes of a solidification case, which are the vertices of its mesh. Every call is collective.
class NodeGrid {
 public:
  /// Reports the read and partition phases.
  explicit NodeGrid(const ModelInputs& inputs);
  NodeGrid(const NodeGrid&) = delete;
  NodeGrid& operator=(const NodeGrid&) = delete;

  const mesh::Mesh& mesh() const { return loaded_ ? loaded_->domain.mesh : slab_; }
  const stars::Stencil& stencil() const { return *stencil_; }
  /// Each owned node's part of the area. On a lattice these are the weights under which solute is conserved.
  const Array<double>& areas() const { return areas_; }
  double memory_mb() const { return memory_mb_; }

  /// One member of the owned nodes as a field of the mesh, ghosts too.
  Array<double> field(std::span<const stars::NodeState> nodes, double stars::NodeState::* member) const;

  /// The summary's "mesh" and "partition".
  nlohmann::ordered_json summary() const;

 private:
  void lay_out_lattice(const casefile::Case& input, Timings& timings);

  Comm comm_;
  std::optional<LoadedMesh> loaded_;
  mesh::Mesh slab_;
  partition::Halo mesh_halo_;
  std::unique_ptr<stars::Stencil> stencil_;
  Array<double> areas_;
  double memory_mb_ = 0;
};

}  // namespace weft::physics
