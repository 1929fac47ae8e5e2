#pragma once

#include <optional>

#include "io/history.hpp"
#include "physics/march.hpp"
#include "physics/scalar/load_times.hpp"
#include "physics/scalar/range_guard.hpp"
#include "physics/scalar/reports.hpp"
#include "physics/scalar/schemes.hpp"
#include "physics/scalar/step_control.hpp"

namespace weft::physics {

/// Takes a case through time, by its own steps or by those that `StepControl` chooses, and watches what they
/// do. Every call is collective.
class TimeStepper final : public Stepper {
 public:
  TimeStepper(Discretisation& system, const Reports& reports, const casefile::TimeSettings& settings,
              const std::optional<io::Checkpoint>& start);

  void advance() override;
  Instant now() const override;
  std::vector<double> probes() const override { return system_.probes(now_.solution.u); }
  std::vector<io::Field> fields() const override;
  io::VertexFields state() const override;
  io::Checkpoint::Lists lists() const override;
  GrowingTable table() const override { return {"history.csv", history_.csv()}; }

  const Solution& solution() const { return now_.solution; }

 private:
  // In transient_checkpoint.cpp, with `state` and `lists`.
  void resume(const io::Checkpoint& start);
  template <class Self, class Visit>
  static void for_each_number(Self& self, Visit&& visit);

  /// The next output, or the end.
  double next_output() const;
  void advance_by_fixed_step();
  void advance_by_chosen_step();

  /// The state after a step, by the case's scheme or by backward Euler.
  TimeState attempt(const Step& step, bool first_order = false);
  void prepare_trapezoid();
  void start_history(const std::optional<io::Checkpoint>& start);

  void accept(const Step& step, TimeState next);
  void check_diffusivity();
  void warn_of_error(bool is_due);
  double distance_from_start(const TimeState& state) const;

  Discretisation& system_;
  const Problem& problem_;
  const Reports& reports_;
  const casefile::TimeSettings& settings_;
  Schemes schemes_;
  LoadTimes loads_;
  StepControl control_;

  TimeState now_;
  double time_ = 0;
  bool is_output_ = false;
  fem::Function origin_;  ///< u at the start
  double moved_ = 0;      ///< the furthest that u has been from there
  double widest_ = 0;     ///< of the ranges that u has had
  bool is_widest_ = false;

  RangeGuard guard_;
  io::History history_ = io::History::of_columns({});

  // What has been said once.
  bool was_cut_ = false, missed_peak_ = false, mixed_capacity_ = false, unresolved_diffusivity_ = false;
};

/// Assembles at the first time and at the last, which refuses bad coefficients, and takes no step.
/// Collective.
void check_transient(Discretisation& system, const casefile::TimeSettings& settings,
                     const std::optional<io::Checkpoint>& start);

}  // namespace weft::physics
