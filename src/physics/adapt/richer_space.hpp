#pragma once

#include "physics/adapt/linearisation.hpp"

namespace weft::physics {

/// The space of one order more than a solution's, on the same cells: the nodes of order 2 above order 1, and
/// their moments above order 2 (see `EnrichedOperator`). What it adds are its bubbles. Every call is
/// collective.
class RicherSpace {
 public:
  explicit RicherSpace(const Linearisation& equations);

  const partition::DofMap& dofs() const { return own_dofs_ ? *own_dofs_ : system_.dofs(); }
  std::span<const Junction> junctions() const {
    return own_dofs_ ? own_junctions_ : system_.problem.junctions;
  }
  int width() const { return own_dofs_ ? 1 : 1 + dofs().mesh.dimension; }
  /// The solution at its nodes.
  std::span<const double> u() const { return u_; }

  /// A function of the solution's space, in this one. Both have ghosts.
  Array<double> raised(std::span<const double> function) const;
  /// The transpose, for a load.
  Array<double> restricted(std::span<const double> load) const;
  /// Adds what the point sources and the radiation within enclosures put in.
  void add_nonlocal_loads(std::span<double> load) const;
  /// Takes each floating body's net out of a load evenly. In a report's, that stands for the body's mean of
  /// 0.
  void spread_mismatch(std::span<double> load) const;

  /// Block Jacobi on the bubbles of some nodes.
  class Smoother {
   public:
    /// `diagonal` is an `EnrichedOperator`'s, and `ridge` the part of each block's trace that is added to it.
    Smoother(const RicherSpace& space, Array<double> diagonal, std::span<const std::uint8_t> wanted,
             double ridge);
    /// With ghosts.
    Array<double> operator()(std::span<const double> load) const;

   private:
    const RicherSpace& space_;
    Array<double> inverses_;
  };

  /// The nodes whose bubbles are unknowns. Those on an enclosure are none, since only its faces' sums are
  /// known.
  Array<std::uint8_t> free_nodes() const;
  /// The bubbles that bring the solution nearer to the Dirichlet values between its nodes; nothing if it has
  /// them.
  std::optional<Array<double>> boundary_error() const;

 private:
  void add_point_sources(std::span<double> load) const;

  const ContinuousGalerkin& system_;
  const Solution& solution_;
  const FloatingBodies& floating_;
  std::optional<partition::DofMap> own_dofs_;
  std::vector<Junction> own_junctions_;
  Lists<Index> parents_;  ///< of each owned node, among the solution's
  Array<double> u_;
  DirichletConditions dirichlet_;
};

}  // namespace weft::physics
