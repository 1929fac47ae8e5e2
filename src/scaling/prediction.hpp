#pragma once

#include <span>

#include "scaling/points.hpp"

namespace weft::scaling {

/// The runs of a study as they would be with a core for each thread and this network between all ranks. Only
/// the medians of the times are set. They are gaps if no run had one node and cores enough.
std::vector<Measurement> predict(std::span<const Measurement> points, const Network& network);

}  // namespace weft::scaling
