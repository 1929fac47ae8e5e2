#pragma once

#include "casefile/case.hpp"
#include "casefile/section.hpp"

namespace weft::casefile {

/// Reads the contacts and the periodic boundaries, once the boundaries are read. One of those with no
/// condition becomes a tie that only measures the flow through it.
void read_joints(const Section& root, Case& result);

// What a joint says of its surfaces, whatever it joins. The patch has its setting.
Contact contact_of(Patch patch, const Section& section);
Periodic periodic_of(Patch patch, const Section& section);

}  // namespace weft::casefile
