#pragma once

#include "case/case.hpp"
#include "kernels/alloy.h"

namespace weft {

/// The kernels' constants, for steps of the given length.
Alloy alloy_of(const SolidificationSettings& settings, double step);

/// The longest step that is safe, given the largest sum of a star's weights in the Laplacian.
double longest_safe_step(const SolidificationSettings& settings, double stiffness);

/// Refuses a step that is longer, and says if the nodes are too far apart for the interface.
void check_resolution(const SolidificationSettings& settings, double stiffness, double step);

/// The concentrations of liquid and solid that meet at a flat front at rest.
struct Equilibrium {
  double liquidus, solidus;
};
Equilibrium equilibrium_of(const AlloySettings& alloy);

}  // namespace weft
