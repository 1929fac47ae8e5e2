#pragma once

#include <vector>

#include "expression/interval.hpp"
#include "physics/scalar/discretisation.hpp"

namespace weft::physics {

/// Of the values at the nodes. Collective.
expression::Interval range_of(const Discretisation& system, const fem::Function& u);

/// A difference of u in that range that only the solver's tolerance and rounding make.
double noise_in(const expression::Interval& u, double level);

/// Each different setting of some keys that a problem has.
std::vector<const casefile::Setting*> distinct_settings(const Problem& problem,
                                                        std::initializer_list<std::string_view> keys);

/// What the maximum principle allows u. It cannot pass a constant that the initial and boundary values do not
/// pass, and at which no source or condition drives it further. A side with no such constant has no bound.
/// Every call is collective.
class AllowedRange {
 public:
  explicit AllowedRange(const Problem& problem);

  /// For a steady solution.
  void settle(const expression::Interval& u, double time);

  /// For a step over `times` from a state in the range `before`.
  void advance(const expression::Interval& times, const expression::Interval& before);

  /// Whether nothing takes u below 0 once it is there, as with a concentration.
  bool stops_at_zero(double time) const {
    return !(boundary_values({time, time}).low < 0) && is_barrier(-1, 0, {time, time});
  }

  const expression::Interval& range() const { return allowed_; }

  /// How far u is outside, over the range that it has had.
  double excess(const expression::Interval& u) const;

  /// Once, if the excess is over 1%, or if u is below absolute zero.
  void warn_if_left(const expression::Interval& u, double time);

  /// Before `bounded` brings u back: if convection without stabilisation has taken it far outside, so that
  /// this would only hide oscillations.
  void warn_if_oscillating(const expression::Interval& u);

  /// Calls `visit(name, number)` for all that a checkpoint keeps.
  template <class Self, class Visit>
  static void for_each_number(Self& self, Visit&& visit) {
    visit("least_allowed", self.allowed_.low);
    visit("most_allowed", self.allowed_.high);
    visit("least_seen", self.seen_.low);
    visit("most_seen", self.seen_.high);
  }

 private:
  /// A barrier is a constant supersolution or subsolution: nothing raises u at that value or, for a sign of
  /// -1, lowers it at the negative of that value.
  bool is_barrier(double sign, double value, const expression::Interval& times) const;
  /// The same, at the points where the equations sample the sources. Collective.
  bool is_sampled_barrier(double sign, double value, double time) const;
  double next_barrier(double sign, double from, const expression::Interval& times) const;
  expression::Interval boundary_values(const expression::Interval& times) const;

  const Problem& problem_;
  std::vector<expression::Enclosure> values_, supplies_;

  /// A guarantee needs sharp bounds. So with `bounded`, boundary values that vary in space are read at the
  /// nodes, and not enclosed.
  std::vector<std::pair<const casefile::Setting*, Array<Point>>> nodal_values_;
  expression::Interval allowed_, seen_;
  bool warned_ = false;
};

/// Warns if a capacity that has no exact integral over u varies much in that range. Returns whether it did.
bool warn_of_mixed_capacity(const Problem& problem, const expression::Interval& u, double time);

}  // namespace weft::physics
