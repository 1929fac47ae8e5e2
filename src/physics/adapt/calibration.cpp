#include "physics/adapt/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace weft::physics {

// A first mesh may be too coarse for its estimate, so two rounds in turn must show it. The energy's square
// moves with that of its error only where that falls slowly, and the rest has settled.
double Calibration::add(double unknowns, double value, double estimate) {
  const auto earlier = std::ranges::find_if(
      rounds_.rbegin(), rounds_.rend(), [&](const Entry& round) { return round.estimate > 1.2 * estimate; });
  double factor = 0;
  if (earlier != rounds_.rend() && rate_ == 0) {
    factor = std::abs(value - earlier->value) / (earlier->estimate - estimate);
  } else if (earlier != rounds_.rend() &&
             estimate > earlier->estimate * std::pow(earlier->unknowns / unknowns, 0.7 * rate_)) {
    factor = std::sqrt(std::abs(value * value - earlier->value * earlier->value) /
                       (earlier->estimate * earlier->estimate - estimate * estimate));
  }
  const double before = rounds_.empty() ? 0 : rounds_.back().factor;
  rounds_.push_back({unknowns, value, estimate, factor});
  return std::min(factor, before) > 1.5 ? std::min(factor, 3 * before) : 1;
}

}  // namespace weft::physics
