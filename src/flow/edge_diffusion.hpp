#pragma once

#include <array>
#include <span>

#include "flow/dual.hpp"

namespace weft::flow {

/// The fluxes of momentum that the stabilised scheme adds. Roe's flux passes no shear across a streamline, so
/// an error in total pressure that arises at a leading edge stays in the cells on the wall, however thin they
/// are, and makes them separate. Two terms spread it:
///
/// - The total pressure p + |u|^2 / 2 diffuses along every edge. It is uniform in the exact flow, so that
///   costs no accuracy.
/// - The velocity diffuses across flat cells, with a viscosity in proportion to their thickness.
class EdgeDiffusion {
 public:
  explicit EdgeDiffusion(const Dual& dual);

  /// Adds what leaves the owned vertices.
  void add_fluxes(std::span<const Unknowns> state, std::span<Unknowns> outflow) const;
  /// Adds the derivatives of that to blocks as `differentiate_fluxes` sets them, with the direction of each
  /// flux frozen.
  void differentiate(std::span<const Unknowns> state, std::array<double*, 2> blocks) const;

 private:
  struct Conductances {
    double of_total_pressure, of_velocity;
  };

  const Dual& dual_;
  Array<Conductances> conductances_;  ///< [entry]
};

}  // namespace weft::flow
