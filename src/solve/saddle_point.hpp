#pragma once

#include "solve/aggregation.hpp"

namespace weft::solve {

// Multigrid for a stabilised flow, whose last component is a pressure.

/// The component of each unknown, ghosts too, from the constants of them all. It is -1 where those are 0.
/// Collective.
Array<int> components_of(const Comm& comm, const Columns& columns, const NearNullSpace& constants);

/// The values of a matrix whose incomplete factors smooth it. Where viscosity rules, the stabilisation is too
/// weak for those to be stable, so the pressure's own couplings are raised until their diagonal is a
/// `multiple` of the Schur complement's.
Array<double> values_to_smooth(const RowsView& matrix, std::span<const int> components, int pressure,
                               double multiple);

/// Smoothed aggregation for each component by its own couplings. The aggregates are those of the pressure,
/// whose couplings are a Laplacian's at any speed. Collective.
RankRows aggregation_by_components(const Comm& comm, const RankView& matrix, std::span<const int> components,
                                   NearNullSpace& constants);

/// For a coarser level: multiplies the pressure's own couplings, and adds some upwinding to the velocity's.
void stabilise(SparseRows& matrix, std::span<const int> components, int pressure, double factor);

}  // namespace weft::solve
