#pragma once

#include "casefile/case.hpp"
#include "casefile/section.hpp"

namespace weft::casefile {

/// Reads the reports and the lines.
void read_reports(const Section& root, Case& result);

}  // namespace weft::casefile
