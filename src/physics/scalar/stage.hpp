#pragma once

#include "physics/scalar/discretisation.hpp"
#include "physics/scalar/floating.hpp"
#include "solve/newton.hpp"

namespace weft::physics {

/// One implicit solve: dH/dt + theta (A u - f) = (1 - theta) `earlier_defect`, where dH/dt is `weight` H(u)
/// less the weighted heats of some earlier states. The default is the steady problem.
struct Stage {
  struct Past {
    double weight;
    std::span<const double> departure;
  };

  double time = 0;
  double weight = 0;
  std::vector<Past> past{};  ///< the latest first
  double theta = 1;
  std::span<const double> earlier_defect{};
  double storage_time =
      time;  ///< Crank-Nicolson stays second order only with the capacity of the middle of the step

  double shift() const { return weight / theta; }
};

/// A stage's equations, divided by theta, for the departure of u. Every call is collective.
class StageEquations final : solve::NonlinearEquations {
 public:
  /// All of these must outlive it.
  StageEquations(Discretisation& system, const Stage& stage, Solution& solution,
                 FloatingBodies* floating = nullptr)
      : system_(system), problem_(system.problem), stage_(stage), solution_(solution), floating_(floating) {}

  /// From the solution's u, which has the Dirichlet values. Throws `NotConverged`, at the latest after so
  /// many iterations.
  void solve(int max_iterations);

  /// One iteration of Picard's method, which solves a linear problem. It also sets the solution's departure.
  void improve(Array<double>& u);

  /// What a source that rises with u adds to the Jacobian, times a direction; nothing if there is none.
  std::optional<Array<double>> rising_part(std::span<const double> direction);

  /// dH/dt of the solution, in each row.
  Array<double> storage_rate() { return rate_at(solution_.departure); }

  // What an iteration over several fields needs.
  Array<double> defect(std::span<const double> departure) override;
  Array<double> linearise(std::span<const double> departure) override;
  /// Ghosts too, with the Dirichlet values exactly.
  Array<double> values_of(Array<double> departure) const;
  const Stage& stage() const { return stage_; }
  Discretisation& system() const { return system_; }
  Solution& solution() const { return solution_; }

 private:
  Array<double> correction(std::span<const double> defect) override;
  Array<double> solve_linearised() override;
  std::optional<Array<double>> jacobian_remainder(std::span<const double> direction) override;
  Array<double> limited(Array<double> step) override { return system_.limited(u_, std::move(step)); }

  void assemble(std::span<const double> departure);
  void update_jacobian();
  Array<double> rate_at(std::span<const double> departure);
  Array<double> with_storage(Array<double> defect, std::span<const double> departure);

  bool is_only_capturing() const {
    return !problem_.flows_nonlinearly() && !problem_.terms.stores_nonlinearly();
  }
  void solve_by_newton(int max_iterations);
  solve::NewtonOutcome iterate_frozen(solve::NewtonSettings settings, Array<double>& departure);
  [[noreturn]] void fail(const solve::NewtonOutcome& outcome) const;
  void solve_by_picard(int max_iterations);
  std::string invalid_coefficient() const;

  Discretisation& system_;
  const Problem& problem_;
  const Stage& stage_;
  Solution& solution_;
  FloatingBodies* floating_;

  // Where the equations were linearised.
  Array<double> departure_, u_;

  Array<double> spatial_defect_;  ///< f - A u
  Array<double> history_;         ///< the weighted heats of the earlier states
  bool has_history_ = false, is_linearised_ = false;
  expression::Interval invalid_;  ///< the range of the last trial that had a bad coefficient
};

}  // namespace weft::physics
