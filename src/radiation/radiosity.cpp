#include "radiation/radiosity.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.hpp"

namespace weft::radiation {
namespace {

/// Newton's method takes differences of the losses over steps of 1e-7.
constexpr double radiosity_tolerance = 1e-12;
constexpr int most_radiosity_iterations = 5000;
/// A perfect mirror would have an infinite resistance.
constexpr double least_emissivity = 1e-8;

double inner(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// What leaves each face, given the radiosities.
std::vector<double> flows(const ViewFactors& views, std::span<const double> radiosities) {
  std::vector<double> result = views.differences(radiosities);
  for (std::size_t i = 0; i < result.size(); ++i) result[i] += views.to_outside[i] * radiosities[i];
  return result;
}

}  // namespace

// The losses are Q = L (E - R Q), where L gives the flows and R = (1 - e) / (e A). With Q = y / sqrt(R) that
// is a symmetric system for y, which holds for black faces too. Every rank runs the same conjugate gradients
// on it.
std::vector<double> net_losses(const ViewFactors& views, std::span<const double> areas,
                               std::span<const double> emissivities, std::span<const double> powers,
                               std::vector<double>& memory) {
  const std::size_t size = areas.size();
  std::vector<double> roots(size), diagonal(size), radiosities(size);
  memory.resize(size, 0.0);
  double scale = 0;
  for (std::size_t i = 0; i < size; ++i) {
    const double emissivity = std::clamp(emissivities[i], least_emissivity, 1.0);
    roots[i] = std::sqrt((1 - emissivity) / (emissivity * areas[i]));
    diagonal[i] = 1 + roots[i] * roots[i] * (views.to_others[i] + views.to_outside[i]);
    radiosities[i] = powers[i] - roots[i] * memory[i];
    scale += std::pow(roots[i] * areas[i] * powers[i], 2) / diagonal[i];
  }
  if (!std::isfinite(scale))
    return std::vector<double>(size, NAN);  // NOLINT(modernize-return-braced-init-list)
  if (scale == 0) {
    std::ranges::fill(memory, 0.0);
    return flows(views, powers);
  }

  std::vector<double> result = flows(views, radiosities);
  std::vector<double> residual(size), smoothed(size), direction(size, 0.0), moved(size);
  double before = HUGE_VAL;
  for (int iteration = 0;; ++iteration) {
    for (std::size_t i = 0; i < size; ++i) {
      residual[i] = roots[i] * result[i] - memory[i];
      smoothed[i] = residual[i] / diagonal[i];
    }
    const double now = inner(residual, smoothed);
    if (iteration == 0)
      scale = std::max(scale, 1e-4 * now);  // After a wild trial, rounding allows no better.
    if (!(now > radiosity_tolerance * radiosity_tolerance * scale)) break;
    if (iteration == most_radiosity_iterations)
      throw NotConverged("the radiosities of an enclosure did not converge. Raise the smallest emissivity.");
    for (std::size_t i = 0; i < size; ++i) {
      direction[i] = smoothed[i] + now / before * direction[i];
      moved[i] = roots[i] * direction[i];
    }
    const std::vector<double> change = flows(views, moved);
    const double step = now / (inner(direction, direction) + inner(moved, change));
    for (std::size_t i = 0; i < size; ++i) {
      memory[i] += step * direction[i];
      result[i] -= step * change[i];
    }
    before = now;
  }
  if (!std::isfinite(inner(memory, memory))) memory.clear();
  return result;
}

}  // namespace weft::radiation
