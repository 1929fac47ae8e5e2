#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "assembly/resources.hpp"
#include "base/timer.hpp"
#include "case/case.hpp"
#include "mesh/locate.hpp"
#include "physics/meshing.hpp"
#include "physics/scalar/fixed_values.hpp"
#include "physics/scalar/terms.hpp"
#include "solve/linear_solver.hpp"

namespace weft {

/// A Poisson or convection-diffusion case on its mesh, ready to assemble. Every call is collective.
struct Problem {
  Problem(const Case& the_case, LoadedMesh& loaded, const Resources& the_resources, Timings& the_timings);

  bool symmetric() const { return !given.equation.convection; }
  bool nonlinear() const {
    return given.equation.capturing || uses(terms.steady, Variable::u) || uses(terms.mass, Variable::u);
  }

  /// `rate` is du/dt, which only discontinuity capturing needs.
  State state(double time, std::span<const double> u, std::span<const double> rate = {}) const;
  /// Refuses a coefficient that is not finite, or negative where it must not be.
  void assemble(const WeakForm& form, const State& at, std::span<double> matrix,
                std::span<double> load) const;

  /// Arrays for `assemble` to fill.
  Values new_matrix() const { return resources.allocate(domain.pattern.size()); }
  Values new_load() const { return resources.allocate(domain.mesh.owned); }

  LinearSolver solver(Array<std::uint8_t> fixed_vertices, Values matrix) const;

  Assembler& assembler() const;
  /// Leaves the assembler's memory to the solver. It is made again if it is asked for.
  void drop_assembler() const { assembler_.reset(); }

  const Case& given;
  const Domain& domain;
  const Bodies& bodies;
  const Resources& resources;
  Timings& timings;
  std::vector<LabelSettings> labels;
  Terms terms;
  FixedValues fixed;
  Probes probes;
  Array<Point> flow;
  mutable Effort effort;  ///< of the last assembly

 private:
  mutable std::unique_ptr<Assembler> assembler_;
};

struct Solution {
  Array<double> u;  ///< ghosts too
  Array<double> rate;
  double time = 0;
  Array<double> reactions;  ///< see `LinearSolver::reactions`
  Convergence convergence;
  int nonlinear_iterations = 0;
  double nonlinear_change = 0;  ///< the largest at which an iteration ended
};

}  // namespace weft
