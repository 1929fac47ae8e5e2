#pragma once

#include "physics/adapt/linearisation.hpp"

namespace weft::physics {

// A formula that jumps inside a cell is integrated roughly, in the richer space as in the solution's. So
// neither an estimate nor a derivative sees that error.

/// Warns if a coefficient or a report does so. Collective.
void warn_of_jumps_in_cells(const Linearisation& equations);

/// Warns if a parameter moves a jump.
void warn_of_moving_jumps(const casefile::Case& input, const casefile::Sensitivity& sensitivity);

}  // namespace weft::physics
