#pragma once

#include "casefile/case.hpp"
#include "casefile/section.hpp"

namespace weft::casefile {

/// Reads the contacts and the periodic boundaries, once the boundaries are read. One of those with no
/// condition becomes a tie that only measures the flow through it.
void read_joints(const Section& root, Case& result);

}  // namespace weft::casefile
