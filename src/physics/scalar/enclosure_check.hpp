#pragma once

#include "physics/scalar/discretisation.hpp"

namespace weft::physics {

/// Warns if the faces of an enclosure are so much wider than its gaps that they carry heat along them.
/// Collective.
void warn_of_narrow_gaps(const Discretisation& system, const Solution& solution);

}  // namespace weft::physics
