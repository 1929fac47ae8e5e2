#pragma once

#include <deque>

#include "physics/scalar/stage.hpp"

namespace weft::physics {

/// Estimates the error that fixed steps have made so far. That error obeys the scheme's own linearised
/// equations, with the truncation error as their source, and differences of dH/dt give that. Every call is
/// collective.
class GlobalError {
 public:
  /// The scheme's truncation error is `constant` times the step to the `order` times that derivative of
  /// dH/dt.
  struct Truncation {
    int order;
    double constant;
  };

  /// `heat` is what `heat()` gave, or empty.
  explicit GlobalError(Array<double> heat = {}) : heat_(std::move(heat)), earlier_heat_(heat_) {}

  /// At the start and after a jump of the data: forgets the earlier rates, and takes dH/dt from the
  /// equations.
  void start(double time, Array<double> rate);
  bool started() const { return !rates_.empty(); }

  /// After a stage that has just been solved: the right-hand side of the error's equations.
  Array<double> source(StageEquations& equations, double length, Truncation truncation, Array<double> rate);
  /// Takes their solution with the stage's matrix.
  void advance(StageEquations& equations, Array<double> solved);
  /// The largest error of u.
  double size() const { return size_; }

  /// By what part of itself the total dH/dt has changed in the last stage.
  double change_of_rate() const { return change_of_rate_; }

  /// The error of each row's heat.
  const Array<double>& heat() const { return heat_; }

 private:
  struct Rate {
    double time;
    Array<double> values;
    bool is_explicit;
  };

  std::deque<Rate> rates_;  ///< the latest first
  Array<double> heat_, earlier_heat_;
  double size_ = 0, change_of_rate_ = 0;
};

}  // namespace weft::physics
