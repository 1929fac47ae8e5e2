#pragma once

#include "fem/cell_values.hpp"
#include "partition/dof_map.hpp"

namespace weft::physics {

// Stresses have their six entries by `symmetric_place`. Every call that takes a dof map is collective.

double von_mises_of(std::span<const double> stress);

/// Gives a stress the hydrostatic part of another.
void take_pressure(fem::CellValues& stress, const fem::CellValues& other);

/// Gives each node of each cell the mean over the cells round it that have the same material. Cells whose
/// material is negative keep their own.
fem::CellValues averaged(const partition::DofMap& dofs, const fem::CellValues& stress,
                         std::span<const int> materials);

fem::CellValues von_mises_of(const partition::DofMap& dofs, const fem::CellValues& stress);

/// The distance of the cells' stress from its averages, over its size or a `least` one, in the root mean
/// square. It is about the error (Zienkiewicz and Zhu, 1987).
double roughness_of(const partition::DofMap& dofs, const fem::CellValues& stress,
                    const fem::CellValues& averages, double least);

/// The greatest distance of a cell's hydrostatic part from its average, over the largest entry of those or a
/// `least` one.
double largest_pressure_jump(const partition::DofMap& dofs, const fem::CellValues& stress,
                             const fem::CellValues& averages, double least);

}  // namespace weft::physics
