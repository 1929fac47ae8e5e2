#pragma once

#include "dg/assembler.hpp"
#include "physics/dg/display.hpp"
#include "physics/scalar/problem.hpp"

namespace weft {

/// Knows the memory of a run, nearly all of which is the matrices.
Distribution dg_distribution(const Case& given);

struct DgProblem;

/// Adds what the solver takes for thin cells to that estimate, and refuses a run that does not fit.
/// Collective.
double memory_with_thin_cells(const DgProblem& problem, double estimated_mb);

/// A scalar case by discontinuous Galerkin. It stands on the same case with linear elements, which has its
/// coefficients and makes the coarse level of its solver. Every call is collective.
struct DgProblem {
  explicit DgProblem(const Problem& the_linear);

  DgState state(double time, std::span<const double> u) const { return {time, u, flow}; }
  /// Without a matrix, only the load. Refuses a coefficient that is not finite, or negative where it must not
  /// be.
  void assemble(const DgState& at, DgMatrix* matrix, std::span<double> load);
  void assemble_mass(const DgState& at, CellMatrices& matrices) const;
  /// The continuous method's A + weight M.
  Array<double> linear_matrix(const DgState& at, double weight) const;

  /// The nearest function to a formula in x, y, z and t, ghosts too.
  Array<double> project(const Setting& formula, double time) const;

  const Problem& linear;
  const Case& given;
  const Comm& comm;
  DgSpace space;
  Display display;
  GlobalIndex unknowns;
  WeakForm steady, mass;
  Array<Frame3> flow;
  DgAssembler assembler;
  Effort effort;  ///< of the last assembly
};

}  // namespace weft
