#pragma once

#include "casefile/case.hpp"
#include "casefile/section.hpp"

namespace weft::casefile {

/// Reads the contacts, periodic boundaries, enclosures and point sources, once the equation and the
/// boundaries are read. A boundary with an emissivity gets the setting "radiation": its inward flux if it saw
/// nothing but its surroundings.
void read_assembly(const Section& root, Case& result);

/// Reads the reports and the lines.
void read_reports(const Section& root, Case& result);

}  // namespace weft::casefile
