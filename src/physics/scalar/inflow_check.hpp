#pragma once

#include "physics/scalar/discretisation.hpp"

namespace weft::physics {

/// Warns if the flow enters through outer faces that have no condition, at the start or the end. Collective.
void warn_of_open_inflow(const Problem& problem);

/// The same for a velocity that another field gives, once that has been solved for.
void warn_of_carried_inflow(const Discretisation& system, const Solution& solution);

}  // namespace weft::physics
