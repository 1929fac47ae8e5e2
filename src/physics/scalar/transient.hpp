#pragma once

#include <deque>
#include <optional>

#include "io/history.hpp"
#include "physics/march.hpp"
#include "physics/scalar/load_times.hpp"
#include "physics/scalar/range_guard.hpp"
#include "physics/scalar/reports.hpp"
#include "physics/scalar/schemes.hpp"
#include "physics/scalar/step_control.hpp"

namespace weft::physics {

/// Takes a case's fields through time, by its own steps or by those that `StepControl` chooses, and watches
/// what they do. The model says what is shown of them. Every call is collective.
class TimeStepper : public Stepper {
 public:
  /// A field with a time derivative.
  struct Start {
    Discretisation* system;
    Solution solution;                           ///< at the start
    const io::Checkpoint* checkpoint = nullptr;  ///< on its own nodes, if it goes on from one
  };
  using RowOf = std::function<Reports::Row(std::span<const Solution* const>)>;

  /// `row_of` makes a row of `history.csv`.
  TimeStepper(std::vector<Start> starts, Coupling& coupling, RowOf row_of,
              const casefile::TimeSettings& settings);

  void advance() final;
  Instant now() const final;
  io::Checkpoint::Lists lists() const final;
  GrowingTable table() const final { return {"history.csv", history_.csv()}; }

  const Solution& solution(std::size_t field) const { return now_[field].solution; }
  /// What a restart needs of a field, on its own nodes. The names start with the field's.
  io::VertexFields state_of(std::size_t field) const;

 private:
  /// What is known of one field, besides its state.
  struct Track {
    Discretisation& system;
    fem::Function origin;  ///< u at the start
    RangeGuard guard{system};
    double moved = 0;   ///< the furthest that u has been from there
    Movement ahead{};   ///< see `StepControl::wants_look_ahead`
    double widest = 0;  ///< of the ranges that u has had
    bool is_widest = false;
    // What has been said once.
    bool mixed_capacity = false, unresolved_diffusivity = false;

    const std::string& name() const { return system.problem.input.name; }
    std::string named(const std::string& what) const { return name().empty() ? what : name() + "." + what; }
    double distance_from_start(const TimeState& state) const;
    void check_diffusivity(const Solution& solution);
  };

  // In transient_checkpoint.cpp, with `state_of` and `lists`.
  void resume(std::size_t field, const io::Checkpoint& start);
  template <class Self, class Visit>
  static void for_each_number(Self& self, std::size_t field, Visit&& visit);

  const Problem& first_problem() const { return tracks_[0].system.problem; }
  /// The next output, or the end.
  double next_output() const;
  void advance_by_fixed_step();
  void advance_by_chosen_step();
  void look_ahead(const Step& ahead);
  /// The states after a step, by the case's scheme or by backward Euler.
  TimeStates attempt(const Step& step, bool first_order = false);
  void prepare_trapezoid();
  void start_history(const io::Checkpoint* start);
  void accept(const Step& step, TimeStates next);
  void watch(std::size_t field, bool is_listed);
  bool warn_of_error(std::size_t field);
  void warn_of_errors();

  Coupling& coupling_;
  RowOf row_of_;
  const casefile::TimeSettings& settings_;
  std::deque<Track> tracks_;
  Schemes schemes_;
  LoadTimes loads_;
  StepControl control_;

  TimeStates now_;
  double time_ = 0;
  bool is_output_ = false;
  io::History history_ = io::History::of_columns({});
  // What has been said once.
  bool was_cut_ = false, missed_peak_ = false;
};

/// Where a field starts, unless that is its steady state. Collective.
fem::Function first_state(Discretisation& system, const io::Checkpoint* start);

/// Assembles at the first time and at the last, which refuses bad coefficients, and takes no step.
/// Collective.
void check_transient(Discretisation& system, const casefile::TimeSettings& settings,
                     const std::optional<io::Checkpoint>& start);

}  // namespace weft::physics
