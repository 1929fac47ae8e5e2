#pragma once

#include "partition/index_map.hpp"

namespace weft::solve {

/// Sets `to` to the transpose of a scalar matrix. A map's pattern is its own transpose. Collective.
void transpose(const partition::IndexMap& map, std::span<const double> matrix, std::span<double> to);

}  // namespace weft::solve
