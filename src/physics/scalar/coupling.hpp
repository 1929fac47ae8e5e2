#pragma once

#include "physics/scalar/stage.hpp"
#include "solve/coupled.hpp"

namespace weft::physics {

/// What the fields of a transient case have to do with each other. This one is for fields that have nothing,
/// as one alone has. Lists have an entry for each field with a time derivative. Every call is collective.
class Coupling {
 public:
  virtual ~Coupling() = default;

  /// Solves one stage of them all. `solved(field)` is called while that one's solver and coefficients are as
  /// they were for its last solve.
  virtual void solve(std::span<StageEquations> fields, int max_iterations,
                     const std::function<void(std::size_t)>& solved) {
    for (std::size_t i = 0; i < fields.size(); ++i) {
      fields[i].solve(max_iterations);
      solved(i);
    }
  }
  /// After that, roughly the changes that would remove some defects from their equations.
  virtual solve::FieldVectors corrections(std::span<StageEquations> fields, solve::FieldVectors defects) {
    for (std::size_t i = 0; i < fields.size(); ++i)
      defects[i] = correction_of(fields[i].system(), defects[i]);
    return defects;
  }
  /// Makes these the states that their coefficients see.
  virtual void show(double /*time*/, std::span<const Solution* const> /*solutions*/) {}
  /// The data of the fields that have no time derivative.
  virtual std::vector<const casefile::Setting*> steady_data() const { return {}; }

  /// An estimate of an error needs no more.
  static constexpr double rough = 0.02;
  static Array<double> correction_of(Discretisation& system, std::span<const double> defect) {
    return system.problem.timings.measure(Phase::solve,
                                          [&] { return system.solver().correction(defect, rough); });
  }
};

}  // namespace weft::physics
