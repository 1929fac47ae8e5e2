#pragma once

#include "physics/adapt/linearisation.hpp"

namespace weft::physics {

/// For each cell at a cross point, the part of its error's energy that one order more finds, and 1 for the
/// others, over the blocks in turn. At a cross point good conductors touch only in a vertex or an edge, as on
/// a chequerboard, or touch a given value so. Elsewhere the diffusivity is quasi-monotone, and u is no worse
/// than r^(1/4) (Petzoldt, 2002). Collective.
Array<double> parts_found_at_cross_points(const Linearisation& equations);

}  // namespace weft::physics
