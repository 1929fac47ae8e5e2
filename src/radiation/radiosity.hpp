#pragma once

#include <span>
#include <vector>

#include "radiation/view_factors.hpp"

namespace weft::radiation {

/// What each of some grey, diffuse faces loses on balance, by Oppenheim's network of resistances. `powers`
/// are what black faces would emit for each unit of area, less that of the surroundings. The losses add up to
/// what leaves through the openings, however far the iteration has come, and are not finite if any input is
/// not. `memory` starts empty, and lets the next call start from this one's solution. Collective.
std::vector<double> net_losses(const ViewFactors& views, std::span<const double> areas,
                               std::span<const double> emissivities, std::span<const double> powers,
                               std::vector<double>& memory);

}  // namespace weft::radiation
