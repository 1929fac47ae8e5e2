#pragma once

#include "casefile/case.hpp"
#include "casefile/section.hpp"

namespace weft::casefile {

/// The `[time]` of a Poisson or convection-diffusion case.
TimeSettings read_time(const Section& section);
/// Sets where it starts.
void read_initial(const Entry& initial, TimeSettings& time);

}  // namespace weft::casefile
