#pragma once

#include <span>

#include "physics/march.hpp"
#include "physics/scalar/problem.hpp"

namespace weft {

/// du/dt = weight u - history, at the end of the next step.
struct TimeDerivative {
  double weight;
  Array<double> history;
};
/// `has_history` says that `before` is from one step of this size earlier than `now`.
TimeDerivative time_derivative(const TimeSettings& settings, bool has_history, std::span<const double> now,
                               std::span<const double> before);

/// Steps M du/dt + A u = f through time. Matrices are assembled again only if they can change, and the
/// preconditioner is rebuilt only if they did. Every call is collective.
class TimeStepper final : public Stepper {
 public:
  TimeStepper(const Problem& problem, const TimeSettings& settings, const std::optional<Checkpoint>& start);

  void advance() override;
  std::vector<double> probes() const override;
  std::vector<Field> fields() const override;
  VertexFields state() const override;

  Index step() const { return step_; }
  const Solution& solution() const { return now_; }

 private:
  struct System {
    Values matrix, load;
    bool assembled = false;
  };

  void resume(const Checkpoint& start);
  /// Returns whether the matrix changed.
  bool update(const WeakForm& form, const State& state, System& system);
  void solve_step(Array<double>& u, double weight, std::span<const double> history);
  void watch_capacity();
  void keep_defect(std::span<const double> u);

  const Problem& problem_;
  const TimeSettings& settings_;
  double theta_;  ///< the part of A u - f that is taken at the new time
  LinearSolver solver_;
  System steady_, mass_;
  double weight_ = 0;  ///< of M in the solver's matrix
  Values spare_matrix_;
  Array<double> right_side_;
  Array<double> defect_;  ///< A u - f at the old time
  Index step_ = 0;
  Solution now_;
  Array<double> before_, reactions_;
  bool has_history_ = false;  ///< those two are from a step of the present size
  Array<double> capacities_;  ///< the diagonal of M after the last step
  bool noticed_capacity_ = false;
};

}  // namespace weft
