#pragma once

#include <functional>

#include "physics/scalar/range.hpp"
#include "physics/scalar/schemes.hpp"

namespace weft::physics {

/// Keeps time steps within the range that the data allow, as far as it can. The consistent mass makes u leave
/// it where the step is short for a cell, and a scheme of second order where it is long for the solution.
/// Smooth cases do neither, and so keep their accuracy.
class RangeGuard {
 public:
  explicit RangeGuard(Discretisation& system) : system_(system), allowed_(system.problem) {}

  /// Takes the step again, by backward Euler or as before. It keeps that and returns true if `is_better`
  /// holds for this field's state.
  using Retry = std::function<bool(bool first_order, const std::function<bool(const TimeState&)>& is_better)>;

  // Each of these returns whether the last assembly may be for another state than `next`. Both are
  // collective.
  /// Tries a step that has left the range with a lumped mass and, if `may_lower_order`, at first order.
  bool mend(const Step& step, const TimeState& before, const TimeState& next, const Retry& retry,
            bool may_lower_order);
  /// Applies `discretization.bounded`, and keeps a species that has been used up from going below 0.
  bool bound(TimeState& next);
  /// Call it for each state that is kept, while the coefficients are those of that.
  void note(const TimeState& state);

  void warn_if_left(const expression::Interval& u, double time) { allowed_.warn_if_left(u, time); }

  /// Calls `visit(name, number)` for all that a checkpoint keeps. After those have been set, call `resume`.
  template <class Self, class Visit>
  static void for_each_number(Self& self, Visit&& visit) {
    visit("tolerated_excess", self.tolerated_);
    visit("lumped", self.lumped_);
    visit("stops_at_zero", self.stops_at_zero_);
    visit("largest", self.largest_);
    AllowedRange::for_each_number(self.allowed_, visit);
  }
  void resume() { lumped_ = lumped_ && system_.storage().lump(true); }

 private:
  Discretisation& system_;
  AllowedRange allowed_;
  double tolerated_ = 0;  ///< an excess over that range which nothing has mended
  bool lumped_ = false, lowered_order_ = false;
  bool stops_at_zero_ = false;
  double largest_ = 0;  ///< of u so far
};

}  // namespace weft::physics
