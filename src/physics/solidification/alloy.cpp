#include "physics/solidification/alloy.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.hpp"
#include "base/log.hpp"

namespace weft {
namespace {

using std::numbers::sqrt2;

/// Of one of the two pure metals.
struct Metal {
  Metal(const AlloySettings& alloy, int which) {
    const double melting = alloy.melting_point[which];
    barrier = 3 * alloy.surface_energy[which] / (sqrt2 * melting * alloy.interface_width);
    mobility = melting * melting * alloy.kinetic_coefficient[which] /
               (6 * sqrt2 * alloy.latent_heat[which] * alloy.interface_width);
    cooling = alloy.latent_heat[which] * (1 / alloy.temperature - 1 / melting);
  }

  double barrier, mobility, cooling;
};

}  // namespace

Alloy alloy_of(const SolidificationSettings& settings, double step) {
  const AlloySettings& given = settings.alloy;
  const Metal a(given, 0);
  const Metal b(given, 1);
  const double usual_spacing = 0.94 * given.interface_width;
  return {
      .barrier = {a.barrier, b.barrier - a.barrier},
      .cooling = {30 * a.cooling, 30 * (b.cooling - a.cooling)},
      .step_mobility = {step * a.mobility, step * (b.mobility - a.mobility)},
      .diffusivity = {given.solid_diffusivity, given.liquid_diffusivity - given.solid_diffusivity},
      .volume_over_gas = given.molar_volume / given.gas_constant,
      .gradient_energy = 6 * sqrt2 * given.surface_energy[0] * given.interface_width / given.melting_point[0],
      .anisotropy = given.anisotropy,
      .noise = 16 * settings.noise,
      .flat = 1e-20 / (usual_spacing * usual_spacing),
      .step = step};
}

// The phase diffuses too, and relaxes at a rate of up to M (2 W + 30 |Q| max g').
double longest_safe_step(const SolidificationSettings& settings, double stiffness) {
  const Alloy alloy = alloy_of(settings, 1);
  const double c = settings.alloy.concentration;
  const double mobility = alloy.step_mobility[0] + std::max(0.0, alloy.step_mobility[1]);
  const double diffusivity = std::max({settings.alloy.liquid_diffusivity, settings.alloy.solid_diffusivity,
                                       mobility * alloy.gradient_energy});
  const double relaxation = mobility * (2 * (alloy.barrier[0] + c * alloy.barrier[1]) +
                                        0.2 * std::abs(alloy.cooling[0] + c * alloy.cooling[1]));
  return std::min(2 / (3 * diffusivity * stiffness), 1 / relaxation);
}

void check_resolution(const SolidificationSettings& settings, double stiffness, double step) {
  const double safe = longest_safe_step(settings, stiffness);
  if (step > safe * (1 + 1e-9)) {
    const double unit = std::pow(10, std::floor(std::log10(safe)) - 2);
    throw InputError("{} of {:g} is unstable on this mesh. The largest safe one is {:.2e}.",
                     settings.step_place, step, std::floor(safe / unit * (1 + 1e-10)) * unit);
  }
  const double finest = std::sqrt(10 / (3 * stiffness));
  if (finest > 1.5 * settings.alloy.interface_width) {
    notice(
        "the nodes are at least {:.2g} m apart, which does not resolve an interface_width of {:.2g} m. The "
        "usual spacing is 0.94 of that.",
        finest, settings.alloy.interface_width);
  }
}

Equilibrium equilibrium_of(const AlloySettings& alloy) {
  const auto partition = [&](int which) {
    return std::exp(alloy.molar_volume * Metal(alloy, which).cooling / alloy.gas_constant);
  };
  const double liquidus = (1 - partition(0)) / (partition(1) - partition(0));
  return {liquidus, partition(1) * liquidus};
}

}  // namespace weft
