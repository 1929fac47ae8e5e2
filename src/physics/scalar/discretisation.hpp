#pragma once

#include <memory>
#include <span>
#include <vector>

#include "expression/interval.hpp"
#include "fem/function.hpp"
#include "mesh/tally.hpp"
#include "physics/scalar/balance.hpp"
#include "physics/scalar/dirichlet.hpp"
#include "physics/scalar/problem.hpp"
#include "solve/linear_solver.hpp"

namespace weft::physics {

struct Solution {
  fem::Function u;
  Array<double> departure{};  ///< u less the level, with the digits that u has no room for
  Array<double> rate{};       ///< du/dt, which only discontinuity capturing needs
  Array<double> frozen{};     ///< see `Iterate`; usually empty
  double time = 0;
  Array<double> reactions{};       ///< see `LinearSolver::reactions`
  std::vector<double> supplied{};  ///< `Supplies::of_label`, if the balance has needed them
  Balance balance{};
  solve::Convergence convergence{};
  int nonlinear_iterations = 0;
  double nonlinear_change = 0;  ///< the largest at which an iteration ended
  Index steps = 0, rejected_steps = 0;
  expression::Interval allowed{};  ///< see `AllowedRange`
};

/// What the sources and the conditions put in.
struct Supplies {
  std::vector<double> of_label;
  double gross = 0;  ///< the same without their signs, place by place
  double of_points = 0;
};

/// Where the coefficients are evaluated. Vectors include the ghosts.
struct Iterate {
  double time;
  std::span<const double> u, rate{};
  std::span<const double> frozen{};  ///< if given, it stands for u in all but the enthalpy

  std::span<const double> medium() const { return frozen.empty() ? u : frozen; }
};

/// For each owned unknown: what is needed to shift u by a constant on some of the mesh's bodies.
struct Constants {
  Array<double> one;        ///< the coefficients of the function 1
  Array<double> integrals;  ///< of the basis functions
  Array<Index> bodies;
};

/// The heat H that the rows hold, up to a constant, and M = dH/du. Every call is collective.
class Storage {
 public:
  virtual ~Storage() = default;

  /// Sets the time of the capacity, and the u that SUPG's weights follow, for the calls below.
  virtual void start(const Iterate& at) = 0;

  /// Not finite where the capacity is not valid.
  virtual Array<double> heat(std::span<const double> departure) = 0;

  /// Assembles M. Refuses a capacity that is not valid.
  virtual void linearise(std::span<const double> departure) = 0;

  /// y += scale M x
  virtual void add_product(std::span<const double> x, double scale, std::span<double> y) const = 0;

  /// Has M lumped from now on, or not. Returns false if there is no such choice.
  virtual bool lump(bool /*lumped*/) { return false; }
};

/// A problem as the equations dH/dt + A u = f for the coefficients u of a function's departure from the
/// problem's level. Coefficients are evaluated at the function itself. The steady driver, the
/// time stepper and the results know no more of a method than this. Every call is collective.
class Discretisation {
 public:
  explicit Discretisation(const Problem& the_problem) : problem(the_problem) {}
  virtual ~Discretisation() = default;
  Discretisation(const Discretisation&) = delete;
  Discretisation& operator=(const Discretisation&) = delete;

  const Problem& problem;
  assembly::Effort effort;  ///< of the last assembly

  // The space.

  virtual const partition::DofMap& dofs() const = 0;

  virtual fem::Function zero() const = 0;

  /// Of a transient case: the initial condition as given, in which each region has its own heat.
  virtual fem::Function initial_state() = 0;

  /// Where a steady solve starts.
  virtual fem::Function first_iterate() const = 0;

  virtual Constants constants() const = 0;

  /// Adds a constant to a function, ghosts too.
  virtual Array<double> plus(Array<double> u, double constant) const = 0;

  /// The sum of a load or a residual over the mesh: its product with the function 1.
  virtual double total(std::span<const double> load) const = 0;

  /// None if the weak form itself imposes them.
  virtual const DirichletConditions* dirichlet() const = 0;

  // The equations. Assembly leaves out what cannot have changed, and refuses a coefficient that is not
  // finite, or negative where it must not be.

  /// Makes what `assemble` and `supplies` need, which otherwise waits for the first assembly.
  virtual void prepare() {}

  /// A and f. In a steady case, A is `jacobian()`.
  virtual void assemble(const Iterate& at) = 0;

  virtual std::span<double> load() = 0;

  /// f - A u, by differences. In a steady case it must come before `update_jacobian`.
  virtual Array<double> defect(std::span<const double> departure) = 0;

  /// The same for another A and f, which leaves those of `assemble`. It is not finite where a coefficient is
  /// not valid.
  virtual Array<double> trial_defect(const Iterate& at, std::span<const double> departure) = 0;

  /// Of a transient case. Call `assemble` before its `start` or `linearise`.
  virtual Storage& storage() = 0;

  /// Gives the solver A + shift M, unless it has that already.
  virtual void update_jacobian(double shift) = 0;
  virtual solve::SparseMatrix& jacobian() = 0;
  virtual solve::LinearSolver& solver() = 0;

  /// Frees those two, once the last solve is done.
  virtual void drop_solver() = 0;

  /// Changes a step from u that the Jacobian gave, so that a node which passes a sharp part of its enthalpy
  /// gains the heat that the step meant.
  virtual Array<double> limited(std::span<const double> u, Array<double> step) = 0;

  /// For `discretization.bounded`: brings u into a range. Returns what that adds to the balance.
  virtual Balance keep_within(const expression::Interval& range, double time, Array<double>& u) = 0;

  /// A new A, with the f of u itself, and without the Dirichlet conditions.
  virtual std::unique_ptr<solve::SparseMatrix> assemble_apart(const Iterate& at, std::span<double> load) = 0;

  /// The one whose assembly a dry run tries, which may be cheaper than this.
  virtual Discretisation& for_dry_run() { return *this; }

  /// The memory of a run, given the estimate from the counts of cells. Refuses a run that does not fit.
  virtual double memory_mb(double estimate) const { return estimate; }

  // Evaluation.

  /// The values at the vertices of the dof map's mesh.
  virtual Array<double> nodal_values(const fem::Function& u) const = 0;

  virtual mesh::Tallies tallies(const fem::Function& u) const = 0;
  /// The integral over each label's cells. It is meant for every step.
  virtual std::vector<double> integrals(const fem::Function& u) const {
    const std::vector<mesh::Tally> all = tallies(u).labels;
    std::vector<double> values(all.size());
    std::ranges::transform(all, values.begin(), &mesh::Tally::integral);
    return values;
  }
  virtual std::vector<double> values_at(const mesh::Probes& probes, const fem::Function& u) const = 0;
  std::vector<double> probes(const fem::Function& u) const { return values_at(problem.probes, u); }
  virtual fem::ErrorSums errors(const fem::Function& u, const expression::Expression& exact,
                                double time) const = 0;

  /// Without the reactions of any `dirichlet()` conditions.
  virtual Supplies supplies(const Solution& solution) const = 0;

  /// For each of the problem's junctions.
  virtual std::vector<assembly::JointAssembler::Totals> joint_totals(const Solution& /*solution*/) const {
    return {};
  }
};

}  // namespace weft::physics
