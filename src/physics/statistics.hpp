#pragma once

#include <nlohmann/json_fwd.hpp>

#include "mesh/tally.hpp"

namespace weft {

/// `min`, `max` and `mean`.
nlohmann::ordered_json statistics(const Tally& tally);

/// The summary's "solution", "by_region" and "by_boundary".
nlohmann::ordered_json statistics_summary(const Tallies& tallies);

}  // namespace weft
