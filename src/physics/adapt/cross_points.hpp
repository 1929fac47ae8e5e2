#pragma once

#include "physics/adapt/linearisation.hpp"

namespace weft::physics {

/// For each cell, over the blocks in turn: the energy of its error, over the part of that which one order
/// more finds. It is 1 but at the cross points, where good conductors touch only in a vertex or an edge, as
/// on a chequerboard, or touch a given value so. Elsewhere the diffusivity is quasi-monotone, and u is no
/// worse than r^(1/4) (Petzoldt, 2002). Collective.
Array<double> cross_point_factors(const Linearisation& equations);

}  // namespace weft::physics
