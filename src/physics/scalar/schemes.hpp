#pragma once

#include <functional>

#include "physics/scalar/coupling.hpp"
#include "physics/scalar/global_error.hpp"

namespace weft::physics {

struct Step {
  double from, to;
  double length;              ///< the same for equal steps, whatever the rounding of their ends
  bool ends_at_jump = false;  ///< of the data, which then are those of just before
};

/// The size of a change of the state.
struct Movement {
  double u = 0;     ///< at any node
  double heat = 0;  ///< of all rows. Only a nonlinear enthalpy needs it, since u may
                    ///< then stand still
};

/// All that a step leaves behind.
struct TimeState {
  Solution solution;
  Array<double> previous{};   ///< u a step earlier
  double length = 0;          ///< of that step
  Index smooth_steps = 0;     ///< since the start, or the last jump of the data
  Balance increment{};        ///< over the step
  Array<double> reactions{};  ///< of the last stage, at the time for which its equations hold
  expression::Interval range{};

  // Only for Crank-Nicolson.
  Array<double> defect{};  ///< f - A u
  Balance supplies{};

  // Only for the steps that Weft chooses.
  Movement local_error{};
  double moved_heat = 0;

  std::optional<GlobalError> error{};  ///< of fixed steps, while it is wanted
};

/// One for each field.
using TimeStates = std::vector<TimeState>;

std::vector<const Solution*> solutions_of(const TimeStates& states);

/// Takes single steps of some fields together. Each conserves heat, and throws `NotConverged` if its
/// equations cannot be solved. Every call is collective.
class Schemes {
 public:
  Schemes(std::vector<Discretisation*> systems, Coupling& coupling)
      : systems_(std::move(systems)), coupling_(coupling) {}

  /// BDF2 and Crank-Nicolson start with backward Euler, and do so again after a jump of the data.
  TimeStates fixed_step(const TimeStates& now, const Step& step, casefile::Scheme scheme);
  static bool is_second_order(const TimeState& now, const Step& step, casefile::Scheme scheme);
  /// By the L-stable SDIRK method of two stages and order 2 (Alexander, 1977), with its local error. It needs
  /// no earlier step, and both stages have one matrix.
  TimeStates embedded_step(const TimeStates& now, const Step& step, int max_iterations);
  /// What Crank-Nicolson needs of states that the last assembly was for.
  void prepare_trapezoid(TimeStates& states);

 private:
  struct Rates {
    Balance balance;
    Array<double> storage;  ///< dH/dt
  };
  using StageOf = std::function<Stage(std::size_t field)>;
  using Sequel = std::function<void(std::span<StageEquations>, const std::vector<Rates>&)>;

  /// `then` is called while the equations last.
  std::vector<Rates> take(const StageOf& stage_of, TimeStates& states, int max_iterations,
                          const Sequel& then = {});
  static Rates rates_of(StageEquations& equations, TimeState& state);
  std::vector<Rates> take_fixed(const StageOf& stage_of, TimeStates& states, double length,
                                GlobalError::Truncation truncation);
  void start_errors(TimeStates& states, const Step& step);
  void finish(const TimeStates& now, const Step& step, TimeStates& next);
  void take_local_error(std::size_t field, Array<double> error, TimeState& state);

  std::vector<Discretisation*> systems_;
  Coupling& coupling_;
};

}  // namespace weft::physics
