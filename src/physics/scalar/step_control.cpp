#include "physics/scalar/step_control.hpp"

#include <algorithm>
#include <cmath>

namespace weft::physics {
namespace {

/// The local error may be this many times the tolerance. A mode that decays then ends within a fifth of it,
/// and one that oscillates gains about that much in a period.
constexpr double local_share = 1.5;

constexpr double share_of_look_ahead = 0.02;
constexpr int most_failures = 40;

}  // namespace

// Two equal steps are better than a whole one and a sliver.
double StepControl::length(double remaining) {
  if (proposal_ == 0) proposal_ = 1e-5 * remaining;
  const double wanted = std::min(proposal_, longest());
  return remaining <= 1.05 * wanted ? remaining : remaining < 2 * wanted ? remaining / 2 : wanted;
}

double StepControl::excess(const Movement& error, const Movement& moved, const Movement& ahead, double noise,
                           double node_slack) const {
  const auto share = [&](double Movement::* part, double floor) {
    const double allowed =
        local_share * settings_.tolerance * std::max(moved.*part, share_of_look_ahead * ahead.*part) + floor;
    return error.*part > 0 ? error.*part / allowed : 0;
  };
  return std::max(share(&Movement::u, noise) / node_slack, moved.u > noise ? share(&Movement::heat, 0) : 0);
}

bool StepControl::accepts(const Step& step, double ratio) {
  // The error goes with the square of the length. A step does not grow right after a rejection, and only
  // slowly while nodes melt, since the error of one such step is no guide to the next.
  const double factor = std::clamp(0.85 / std::sqrt(ratio + 1e-12), 0.1,
                                   std::exchange(rejected_, ratio > 1) ? 1
                                   : melts_ && ratio > 1e-3            ? 1.5
                                                                       : 5);
  if (ratio > 1 && step.length > shortest_) {
    proposal_ = std::max(factor * step.length, 0.99 * shortest_);
    return false;
  }
  shortest_ = 0;
  // Another length needs another preconditioner, which a small gain does not pay for. A step that a corner
  // cut short is no reason for the next to be short.
  const double next = ratio > 1 || (factor > 0.9 && factor < 1.4) ? step.length : factor * step.length;
  proposal_ = factor <= 1 || step.length >= proposal_ * 0.99
                  ? next
                  : std::max(next, std::min(proposal_, step.length / std::sqrt(ratio + 1e-24)));
  return true;
}

bool StepControl::cut(const Step& step) {
  proposal_ = step.length / 4;
  if (step.from > first_failure_ + 1e-3 * settings_.end || step.from > 2 * first_failure_) {
    first_failure_ = step.from;
    failures_ = 0;
  }
  return ++failures_ < most_failures &&
         proposal_ > 10 * casefile::time_slack * (step.from + 1e-6 * settings_.end);
}

}  // namespace weft::physics
