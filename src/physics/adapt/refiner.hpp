#pragma once

#include "physics/meshing.hpp"

namespace weft::physics {

/// The mesh of an adaptive run, whole and with its curved shape, from which each round takes a copy. Every
/// call is collective.
class Refiner {
 public:
  /// The distribution is that of a round's own mesh.
  Refiner(const casefile::Case& input, LoadedMesh first, Distribution distribution, Timings& timings);

  const partition::Domain& domain() const { return master_.domain; }
  bool bisects() const { return bisects_; }
  /// As the case takes it: parted at its contacts, and straight at order 1.
  LoadedMesh copy_for_case() const { return for_case(master_); }

  /// Why there is no finer mesh.
  enum class Limit : std::uint8_t { unknowns, memory, rounding };
  /// Makes a mesh on the way to one on which the shares of the error add up to `part` of what they do. They
  /// are for the cells of `domain()`, on which the case has so many unknowns.
  std::optional<Limit> refine(std::span<const double> shares, double part, double unknowns);

 private:
  LoadedMesh for_case(LoadedMesh loaded) const;
  double memory_mb(const mesh::Mesh& mesh) const;
  double unknowns_of(const mesh::MeshSlice& slice, double unknowns) const;
  std::optional<mesh::MeshSlice> bisected(std::span<const double> shares, double part, double unknowns,
                                          double most) const;

  const casefile::Case& input_;
  Distribution distribution_;
  Timings& timings_;
  LoadedMesh master_;
  bool bisects_;
};

}  // namespace weft::physics
