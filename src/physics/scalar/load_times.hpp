#pragma once

#include <optional>
#include <string>
#include <vector>

#include "expression/interval.hpp"
#include "physics/scalar/problem.hpp"

namespace weft::physics {

/// When a case's data do something that a step must not pass over. It is found by interval arithmetic over
/// the box round the mesh, and is the same on all ranks.
class LoadTimes {
 public:
  LoadTimes(const Problem& problem, double end) : LoadTimes(problem.domain.mesh.bounds, end) {
    add(data_of(problem), problem.level);
  }
  /// With no data yet.
  LoadTimes(const mesh::Bounds& bounds, double end) : bounds_(bounds), end_(end) {}

  static std::vector<const casefile::Setting*> data_of(const Problem& problem);
  /// They are looked at for that value of u.
  void add(std::span<const casefile::Setting* const> data, double level);

  /// The first time after `from`, and up to `to`, at which a table has a row or a comparison flips.
  std::optional<double> next_corner(double from, double to) const;

  /// Likewise, at which a datum jumps.
  std::optional<double> next_jump(double from, double to) const;
  bool jumps_at(double time) const;

  /// How far a step without corners may go before it passes a peak of some datum, or a fifth of its range.
  double resolved_until(double from, double to) const;

  /// A few times at which to look at the data: spread over the run, and between its first corners and at its
  /// first peaks.
  std::vector<double> samples() const;

  /// Warns if a datum rises and falls again between two times, by over a tenth of its range. Returns whether
  /// it did.
  bool warn_of_missed_peak(double from, double to) const;

 private:
  /// A datum, or a part of one that depends on t alone.
  struct Signal {
    expression::Enclosure enclosure;
    std::string place;
    bool curved;  ///< between its corners
    double range = 0;
  };

  expression::Interval over(const expression::Enclosure& formula, double from, double to) const;
  expression::Interval at(const expression::Enclosure& formula, double time) const {
    return over(formula, time, time);
  }
  void add_signal(const expression::Expression& formula, const std::string& place);
  double slack(double time) const;
  std::optional<double> next_flip(double from, double to) const;
  std::optional<double> first_change(const expression::Enclosure& formula, double from, double to) const;
  std::optional<double> peak(const Signal& signal, double from, double to, double margin) const;

  mesh::Bounds bounds_;
  double end_;
  std::vector<double> rows_;                     ///< of all tables of t, rising
  std::vector<expression::Enclosure> switches_;  ///< comparisons and floors
  std::vector<Signal> signals_;
};

}  // namespace weft::physics
