#pragma once

#include "physics/fluid/inlets.hpp"

namespace weft::physics {

/// What kind of flow a velocity is.
struct Regime {
  double speed = 0;      ///< the mean, or that of a moving wall
  double diameter = 0;   ///< hydraulic, or the size of the walls if that is less
  double viscosity = 0;  ///< kinematic, and the mean
  /// The width of a body that the flow goes round and leaves a wake behind, or 0.
  double body_width = 0;
  bool has_walls = true;

  double reynolds() const { return speed * diameter / viscosity; }
};

/// `u` is [node][component], and `viscosity` kinematic. Collective.
Regime regime_of(const partition::DofMap& dofs, std::span<const Opening> openings, std::span<const double> u,
                 double viscosity);

/// Warns if such a flow is probably not steady and laminar.
void warn_if_not_laminar(const Regime& regime, int dimension);

}  // namespace weft::physics
