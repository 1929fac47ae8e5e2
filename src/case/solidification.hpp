#pragma once

#include "case/case.hpp"
#include "case/section.hpp"

namespace weft {

/// All but the mesh of a case whose type is "solidification".
void read_solidification_case(const Section& root, Case& result);

}  // namespace weft
