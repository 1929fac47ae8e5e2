#pragma once

#include "casefile/case.hpp"
#include "casefile/section.hpp"

namespace weft::casefile {

/// A case with some `[field.NAME]`, or with one `[equation]` of a vector. Their names are added to the
/// context, which is that of the root.
void read_coupled_case(const Section& root, Context& context, Case& result);

}  // namespace weft::casefile
