#include "expression/interval.hpp"

#include <cmath>
#include <numbers>

namespace weft::expression {
namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();
constexpr Interval anything{-unbounded, unbounded};

Interval hull_of(std::initializer_list<double> values) {
  if (std::ranges::any_of(values, [](double value) { return std::isnan(value); })) return anything;
  return {std::min(values), std::max(values)};
}

Interval product(const Interval& a, const Interval& b) {
  const auto times = [](double x, double y) { return x == 0 || y == 0 ? 0 : x * y; };
  return hull_of({times(a.low, b.low), times(a.low, b.high), times(a.high, b.low), times(a.high, b.high)});
}

Interval magnitude(const Interval& a) { return {std::max({a.low, -a.high, 0.0}), a.size()}; }
Interval truth_of(bool surely, bool perhaps) { return {surely ? 1.0 : 0.0, perhaps ? 1.0 : 0.0}; }

/// Whether it holds `first` plus some whole number of periods.
bool holds_phase(const Interval& a, double first, double period) {
  return !(first + period * std::ceil((a.low - first) / period) > a.high);
}

/// For a function that does not turn within the interval.
Interval at_ends(Operation operation, const Interval& a) {
  const auto function = info(operation).apply;
  return hull_of({function(a.low, 0, 0), function(a.high, 0, 0)});
}

Interval wave(Operation operation, const Interval& a) {
  constexpr double pi = std::numbers::pi;
  if (!(a.width() < 2 * pi)) return {-1, 1};
  const double crest = operation == Operation::sin ? pi / 2 : 0;
  const Interval ends = at_ends(operation, a);
  return {holds_phase(a, crest + pi, 2 * pi) ? -1 : ends.low, holds_phase(a, crest, 2 * pi) ? 1 : ends.high};
}

Interval table_range(const Table& table, const Interval& a) {
  Interval range = hull_of({table.value(a.low), table.value(a.high)});
  for (auto row = std::ranges::upper_bound(table.arguments, a.low);
       row != table.arguments.end() && *row < a.high; ++row)
    range = range.with(table.values[row - table.arguments.begin()]);
  return range;
}

Interval slope_range(const Table& table, const Interval& a) {
  Interval range = hull_of({table.slope(a.low)});
  for (auto row = std::ranges::upper_bound(table.arguments, a.low);
       row != table.arguments.end() && *row <= a.high; ++row)
    range = range.with(table.slope(*row));
  return range;
}

Interval enclose(const Program::Instruction& step, const Interval& a, const Interval& b, const Interval& c) {
  const bool has_zero = b.low <= 0 && 0 <= b.high;
  switch (step.operation) {
    case Operation::table: return table_range(*step.table, a);
    case Operation::table_slope: return slope_range(*step.table, a);
    case Operation::table_row: return anything;
    case Operation::field: {
      const auto [low, high] = step.field->range({a.low, b.low, c.low}, {a.high, b.high, c.high});
      return {low, high};
    }
    case Operation::negate: return -a;
    case Operation::add: return hull_of({a.low + b.low, a.high + b.high});
    case Operation::subtract: return hull_of({a.low - b.high, a.high - b.low});
    case Operation::multiply:
      return step.arguments[0] == step.arguments[1] ? product(magnitude(a), magnitude(a)) : product(a, b);
    case Operation::divide:
      return has_zero ? anything : hull_of({a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high});
    case Operation::power:
      return a.low < 0 && a.width() > 0 ? anything
                                        : hull_of({std::pow(a.low, b.low), std::pow(a.low, b.high),
                                                   std::pow(a.high, b.low), std::pow(a.high, b.high)});
    case Operation::less: return truth_of(a.high < b.low, a.low < b.high);
    case Operation::less_equal: return truth_of(a.high <= b.low, a.low <= b.high);
    case Operation::equal:
      return truth_of(step.arguments[0] == step.arguments[1] || (a.high <= b.low && b.high <= a.low),
                      a.low <= b.high && b.low <= a.high);
    case Operation::select: return a.low > 0 || a.high < 0 ? b : a.size() == 0 ? c : b.with(c);
    case Operation::sin:
    case Operation::cos: return wave(step.operation, a);
    case Operation::tan:
      return holds_phase(a, std::numbers::pi / 2, std::numbers::pi) ? anything : at_ends(Operation::tan, a);
    case Operation::atan2:
      return a.width() + b.width() > 0 ? Interval{-std::numbers::pi, std::numbers::pi}
                                       : hull_of({std::atan2(a.low, b.low)});
    case Operation::abs: return magnitude(a);
    case Operation::cosh: return at_ends(Operation::cosh, magnitude(a));
    case Operation::sqrt:
    case Operation::log:
    case Operation::log10: return at_ends(step.operation, {std::max(a.low, 0.0), a.high});
    default: return at_ends(step.operation, a);
  }
}

}  // namespace

// A program is for one time, so t takes the register of du/dt.
Enclosure::Enclosure(const Expression& formula)
    : program_(compile(std::array{formula.substituted(Variable::t, Variable::rate)}, 0)),
      registers_(program_.registers, anything) {
  for (std::size_t i = field_variables; const double constant : program_.constants)
    registers_[i++] = hull_of({constant});
}

Interval Enclosure::operator()(const Box& box) const {
  std::ranges::copy(box.space, registers_.begin());
  registers_[static_cast<int>(Variable::u)] = box.u;
  registers_[static_cast<int>(Variable::rate)] = box.t;
  for (const Program::Instruction& step : program_.instructions) {
    const auto [a, b, c] = step.arguments;
    registers_[step.result] = enclose(step, registers_[a], registers_[b], registers_[c]);
  }
  return registers_[program_.outputs[0]];
}

}  // namespace weft::expression
