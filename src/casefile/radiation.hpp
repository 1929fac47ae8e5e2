#pragma once

#include "casefile/case.hpp"
#include "casefile/section.hpp"

namespace weft::casefile {

/// Reads the enclosures, once the equation and the boundaries are read. A boundary with an emissivity gets
/// the setting "radiation": its inward flux if it saw nothing but its surroundings.
void read_radiation(const Section& root, Case& result);

/// Warns if a transient case that radiates starts at 0 K by default.
void check_radiating_start(const Case& input);

}  // namespace weft::casefile
