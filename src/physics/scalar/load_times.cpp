#include "physics/scalar/load_times.hpp"

#include <cmath>
#include <limits>

#include "base/warnings.hpp"
#include "physics/scalar/range.hpp"

namespace weft::physics {

using expression::Expression, expression::Interval, expression::Operation, expression::Variable;

std::vector<const casefile::Setting*> LoadTimes::data_of(const Problem& problem) {
  return distinct_settings(problem,
                           {"source", "flux", "value", "inlet", "ambient", "transfer", "reaction", "velocity",
                            "diffusivity", "capacity", "radiation", "resistance", "jump", "power"});
}

void LoadTimes::add(std::span<const casefile::Setting* const> data, double level) {
  for (const casefile::Setting* setting : data) {
    for (const Expression& formula : setting->values) {
      if (formula.uses(Variable::t) && !formula.uses_only(Variable::t))
        add_signal(formula.substituted(Variable::u, level), setting->place);
      formula.for_each_part([&](const Expression& part) {
        if (part.uses_only(Variable::t) && !part.node().arguments.empty()) add_signal(part, setting->place);
        return part.uses(Variable::t) && !part.uses_only(Variable::t);
      });
      formula.for_each_part([&](const Expression& part) {
        const Expression::Node& node = part.node();
        if (!part.uses(Variable::t) || part.uses(Variable::u)) return part.uses(Variable::t);
        if (node.operation == Operation::table)
          rows_.insert(rows_.end(), node.table->arguments.begin(), node.table->arguments.end());
        if (node.operation == Operation::less || node.operation == Operation::less_equal ||
            node.operation == Operation::floor)
          switches_.emplace_back(part);
        if (node.operation == Operation::abs) switches_.emplace_back(less(node.arguments[0], 0.0));
        return true;
      });
    }
  }
  std::ranges::sort(rows_);
}

// Short pieces keep the enclosure near the true range. Those in which the formula is not finite are left out.
void LoadTimes::add_signal(const Expression& formula, const std::string& place) {
  Signal& signal = signals_.emplace_back(expression::Enclosure(formula), place,
                                         !formula.derivative(Variable::t).derivative(Variable::t).is(0));
  constexpr int pieces = 256;
  Interval range;
  for (int piece = 0; piece < pieces; ++piece) {
    const Interval part = over(signal.enclosure, end_ * piece / pieces, end_ * (piece + 1) / pieces);
    if (std::isfinite(part.width())) range = range.with(part);
  }
  signal.range = range.width();
  if (!(signal.range > 0)) signals_.pop_back();
}

Interval LoadTimes::over(const expression::Enclosure& formula, double from, double to) const {
  return formula({bounds_.low, bounds_.high, {}, {from, to}});
}

double LoadTimes::slack(double time) const { return casefile::time_slack * (time + 1e-9 * end_); }

std::optional<double> LoadTimes::first_change(const expression::Enclosure& formula, double from,
                                              double to) const {
  const Interval start = at(formula, from);
  double stride = to - from;
  for (int trial = 0; trial < 2000 && from < to; ++trial) {
    const double next = std::min(to, from + stride);
    const bool is_short = next - from <= 1e-3 * slack(next);
    if (is_short && at(formula, next) != start) return next;
    const bool passes = is_short || over(formula, from, next) == start;
    stride = (next - from) * (passes ? 2 : 0.25);
    if (passes) from = next;
  }
  return {};
}

std::optional<double> LoadTimes::next_flip(double from, double to) const {
  std::optional<double> first;
  for (const expression::Enclosure& one : switches_) {
    if (const std::optional<double> found =
            first_change(one, from + slack(from), first.value_or(to + slack(to) / 2)))
      first = found;
  }
  if (!first) return {};
  return *first > to - slack(to) ? to : casefile::rounded_time(*first);
}

std::optional<double> LoadTimes::next_corner(double from, double to) const {
  const auto row = std::ranges::upper_bound(rows_, from + slack(from));
  if (row == rows_.end() || *row > to + slack(to)) return next_flip(from, to);
  const double limit = *row > to - slack(to) ? to : *row;
  return next_flip(from, limit).value_or(limit);
}

bool LoadTimes::jumps_at(double time) const {
  return std::ranges::any_of(signals_, [&](const Signal& signal) {
    const Interval before = at(signal.enclosure, time - slack(time));
    const Interval after = at(signal.enclosure, time + slack(time));
    return std::max(std::abs(after.low - before.low), std::abs(after.high - before.high)) >
           1e-4 * signal.range;
  });
}

std::optional<double> LoadTimes::next_jump(double from, double to) const {
  std::optional<double> flip = next_flip(from, to);
  for (int kinks = 0; flip && !jumps_at(*flip); ++kinks)
    flip = *flip < to && kinks < 100 ? next_flip(*flip, to) : std::nullopt;
  return flip;
}

// By branch and bound: a time at which the signal passes its values at both ends by the margin.
std::optional<double> LoadTimes::peak(const Signal& signal, double from, double to, double margin) const {
  constexpr std::size_t most_pieces = 200;
  std::vector<Interval> open{{from + slack(from), to - slack(to)}};
  const Interval ends = at(signal.enclosure, open[0].low).with(at(signal.enclosure, open[0].high));
  const auto passes = [&](const Interval& range) {
    return range.high > ends.high + margin || range.low < ends.low - margin;
  };
  for (std::size_t next = 0; next < std::min(open.size(), most_pieces) && !open[0].empty(); ++next) {
    const Interval piece = open[next];
    const double middle = (piece.low + piece.high) / 2;
    if (!passes(over(signal.enclosure, piece.low, piece.high))) continue;
    if (passes(at(signal.enclosure, middle))) return middle;
    open.insert(open.end(), {{piece.low, middle}, {middle, piece.high}});
  }
  return {};
}

double LoadTimes::resolved_until(double from, double to) const {
  for (const Signal& signal : signals_) {
    const Interval start = at(signal.enclosure, from + slack(from));
    for (int cut = 0; cut < 60 && signal.curved && to - from > 1e3 * slack(from); ++cut) {
      const Interval end = at(signal.enclosure, to - slack(to));
      const double change = std::max(std::abs(end.low - start.low), std::abs(end.high - start.high));
      if (const std::optional<double> top = peak(signal, from, to, 1e-3 * signal.range)) {
        to = *top;
      } else if (change > 0.2 * signal.range && change <= signal.range) {
        to = (from + to) / 2;
      } else {
        break;
      }
    }
  }
  return to;
}

std::vector<double> LoadTimes::samples() const {
  constexpr int most_corners = 4;
  std::vector<double> times;
  for (const double part : {0.01, 0.13, 0.29, 0.47, 0.71, 1.0}) times.push_back(part * end_);
  double from = 0;
  for (int corner = 0; corner < most_corners; ++corner) {
    const std::optional<double> to = next_corner(from, end_);
    if (!to || *to == from) break;
    times.push_back((std::exchange(from, *to) + *to) / 2);
  }
  for (const Signal& signal : signals_) {
    if (const std::optional<double> top = peak(signal, 0, end_, 0.5 * signal.range)) times.push_back(*top);
  }
  return times;
}

bool LoadTimes::warn_of_missed_peak(double from, double to) const {
  for (const Signal& signal : signals_) {
    if (const std::optional<double> when = peak(signal, from, to, 0.1 * signal.range)) {
      warn("unresolved_in_time",
           "{} has a peak at t = {:g} that falls between two steps, and is missed. Remove time.step, so that "
           "Weft chooses the steps, or "
           "make it well below the peak's width.",
           signal.place, *when);
      return true;
    }
  }
  return false;
}

}  // namespace weft::physics
