#pragma once

#include "dg/solver.hpp"
#include "physics/dg/results.hpp"
#include "physics/scalar/transient.hpp"

namespace weft {

/// Steps M du/dt + A u = f through time. M couples no two cells, so it is added to A where that lies. Every
/// call is collective.
class DgStepper final : public Stepper {
 public:
  DgStepper(DgProblem& problem, const TimeSettings& settings, const std::optional<Checkpoint>& start);

  void advance() override;
  std::vector<double> probes() const override { return probe_values(problem_, now_.u); }
  std::vector<Field> fields() const override { return fields_of(problem_, now_); }
  VertexFields state() const override {
    return {{"coefficients", now_.u}, {"previous_coefficients", before_}};
  }

  const Solution& solution() const { return now_; }

 private:
  void step_to(double time, const TimeDerivative& rate);
  void solve_step(Array<double>& u, double weight, std::span<const double> history);
  void keep_defect();

  DgProblem& problem_;
  const TimeSettings& settings_;
  double theta_;  ///< the part of A u - f that is taken at the new time
  DgSolver solver_;
  CellMatrices mass_;
  double weight_ = 0;  ///< of M in the solver's matrix
  bool assembled_ = false;
  Array<double> load_;
  Array<double> defect_;  ///< A u - f at the old time, or 0 for backward Euler
  Index step_ = 0;
  Solution now_;
  Array<double> before_;
  bool has_history_ = false;  ///< that is from a step of the present size
};

}  // namespace weft
