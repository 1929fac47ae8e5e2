#pragma once

#include <nlohmann/json_fwd.hpp>

#include "assembly/resources.hpp"
#include "physics/march.hpp"
#include "physics/solidification/grid.hpp"

namespace weft {

/// Grows the crystal, stages its files, and returns its part of the summary. Collective.
nlohmann::ordered_json run_solidification(const Case& given, const TimeSettings& time, const NodeGrid& grid,
                                          const Resources& resources, Course& course, Effort& effort);

}  // namespace weft
