#pragma once

#include "assembly/weak_form.hpp"
#include "partition/dof_map.hpp"
#include "physics/patches.hpp"

// The equations are solved for the departure of u from a level that moves with the case's data. So neither
// the answer nor its accuracy depends on where the scale of u has its zero.
namespace weft::physics {

/// What u may decay to, so that small departures keep their digits: where a reaction brings it to rest, else
/// the least boundary value, else the least ambient one, else the initial value, the guess or 0. Each is
/// taken at one vertex, which depends on no layout; of a field from a file it is the least value. Collective.
double level_of(const casefile::Case& input, const partition::DofMap& dofs,
                const std::vector<LabelSettings>& labels, Simd simd);

/// The same matrix, with the load for u less the level.
assembly::WeakForm about_level(assembly::WeakForm form, double level);

}  // namespace weft::physics
