#pragma once

#include "physics/named_report.hpp"
#include "physics/scalar/continuous.hpp"
#include "physics/scalar/floating.hpp"
#include "solve/conjugate_directions.hpp"

namespace weft::physics {

/// A steady case's equations, linearised about their solution. The system's solver has its last matrix P,
/// which is the Jacobian J if they are linear. Vectors of u have ghosts, and loads have none. Every call is
/// collective.
class Linearisation {
 public:
  /// Both must outlive it.
  Linearisation(ContinuousGalerkin& the_system, const Solution& the_solution);

  ContinuousGalerkin& system;
  const Solution& solution;

  fem::Snapshot snapshot() const {
    return {system.dofs().mesh, solution.u.values, 0, system.problem.resources.simd};
  }
  /// Of the equation itself, with no stabilisation: its defect as the load, and J.
  assembly::LinearForm form() const;
  bool is_symmetric() const { return is_symmetric_; }
  /// Marks the nodes with given values, ghosts too.
  std::span<const std::uint8_t> fixed() const { return fixed_; }
  const FloatingBodies& floating() const { return floating_; }
  /// That form with its joints, on a dof map of the same cells. u is on that.
  assembly::EnrichedOperator operator_on(const partition::DofMap& dofs, std::span<const Junction> junctions,
                                         std::span<const double> u, int width) const;

  /// P^-1 or its transpose, times a load.
  Array<double> precondition(Array<double> load, bool transposed, double reduction);
  /// The derivative of a mean or an integral by u.
  Array<double> load_of(const NamedReport& report) const;
  /// J^-1 times a load.
  Array<double> tangent(Array<double> load);
  /// Likewise for its transpose.
  Array<double> adjoint(Array<double> load, double reduction);
  /// False where only `tangent` knows all of J, and the adjoint is that of the equation without the rest.
  bool has_exact_adjoint() const;
  /// The energy that a function would have if its cells were as stiff in every direction as in their
  /// stiffest. It is a few times its true one, unless the function varies along thin cells or where the
  /// diffusivity is weakest.
  double stiffened_energy(std::span<const double> function) const;

 private:
  Array<double> solve(const solve::VectorMap& product, Array<double> load, bool transposed, double reduction);
  solve::LinearSolver& solver_for(bool transposed);

  const Problem& problem_;
  FloatingBodies floating_;
  Array<std::uint8_t> fixed_;
  bool is_symmetric_;
  std::optional<solve::SparseMatrix> transposed_;
  std::optional<solve::LinearSolver> transposed_solver_;
};

}  // namespace weft::physics
