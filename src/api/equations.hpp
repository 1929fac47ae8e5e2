#pragma once

#include "physics/scalar/continuous.hpp"
#include "weft/weft.hpp"

namespace weft::api {

/// Fills a matrix on the system's pattern, with the coefficients at `u`, and returns the right side.
/// Collective.
Array<double> assemble_steady(physics::ContinuousGalerkin& system, std::span<const double> u, FixedRows fixed,
                              std::span<double> matrix);

}  // namespace weft::api
