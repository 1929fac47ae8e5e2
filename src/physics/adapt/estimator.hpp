#pragma once

#include "physics/adapt/richer_space.hpp"

namespace weft::physics {

struct Estimate {
  double value = 0;  ///< the report, or the energy norm of u
  double error = 0;  ///< for a report, the true value less that
  double bound = 0;  ///< the size of the error, with no trust in parts of it that cancel
  /// Where it comes from: each cell's part of the bound or, in the energy norm, of its square.
  Array<double> shares{};
  /// False if the error's own equations did not converge, so that it may be far larger.
  bool is_settled = true;
  double by_cross_points = 1;  ///< how many times they have raised the sum of the shares

  /// Of a report or, with a `power` of 2, of the energy norm.
  void multiply(double factor, int power) {
    error *= factor;
    bound *= factor;
    for (double& share : shares) share *= std::pow(factor, power);
  }
  double relative() const { return bound == 0 ? 0 : bound / std::abs(value); }
};

/// Estimates a solution's error by how the space of one order more would change it (Bank and Smith, 1993),
/// and that of a report by the adjoint in that space (Becker and Rannacher, 2001). Those equations are solved
/// over the whole mesh, roughly and with no matrix, so thin cells and anisotropy hide nothing. Every call is
/// collective.
class ErrorEstimator {
 public:
  explicit ErrorEstimator(Linearisation& equations);

  /// The error's norm has the terms of the reaction and the conditions. That of u has only its gradient, and
  /// so does not depend on where u has its zero.
  Estimate in_energy();
  Estimate of(const NamedReport& report);

 private:
  solve::DirectionOutcome solve(Array<double> load, bool transposed, double reduction);
  /// By what factor the residual must fall further for the error of a function of the solution's space.
  double caution_for(std::span<const double> function, double energy) const;
  /// Of the solution.
  double energy();
  /// The correction that the richer space makes to the solution.
  const solve::DirectionOutcome& error();
  Array<double> energies(std::span<const double> function) const;
  /// Raises the shares of the cells at cross points, and returns the sum of all.
  double raise_cross_points(Estimate& estimate) const;

  Linearisation& equations_;
  RicherSpace space_;
  assembly::EnrichedOperator jacobian_;
  RicherSpace::Smoother smoother_;
  std::optional<Array<double>> boundary_error_;
  Array<double> defect_;  ///< of the solution with that added
  std::optional<solve::DirectionOutcome> error_;
  std::optional<double> energy_;
  Array<double> parts_found_;
};

/// The integral of grad u . K grad u over each cell. Collective.
Array<double> energies_of(const Linearisation& equations);

/// For each cell of a mesh, the sum of what all ranks give for that cell of another, which has the same
/// cells. Both count through their blocks in turn. Collective.
Array<double> summed_by_cell(const Comm& comm, const mesh::Mesh& from, std::span<const double> parts,
                             const mesh::Mesh& to);

/// The sum over a mesh of a value for each cell. Collective.
double sum_over_cells(const Comm& comm, const mesh::Mesh& mesh, std::span<const double> values);

}  // namespace weft::physics
