#pragma once

#include "base/simd.hpp"
#include "physics/patches.hpp"

// Numbers that tell where a stress may jump. They are the same on all ranks.
namespace weft::physics {

/// Labels with the same formulas have one number, unless those use a field, and those whose formulas or data
/// may jump have -1.
std::vector<int> number_materials(const mesh::Mesh& mesh, const std::vector<LabelSettings>& labels);

/// Those numbers for each cell, over the mesh's blocks in turn.
Array<int> materials_of_cells(const mesh::Mesh& mesh, std::span<const int> of_label);

/// The same, but a material that may jump has a number for each of its pieces. In a piece, every comparison
/// has one outcome at the cells' centres, and data on the cells stay within a factor of 2.
Array<int> pieces_of_cells(const mesh::Mesh& mesh, const std::vector<LabelSettings>& labels,
                           std::span<const int> of_label, double time, Simd simd);

/// Whether a material's formula does so on this rank.
bool jumps_within_cells(const mesh::Mesh& mesh, const std::vector<LabelSettings>& labels, double time,
                        Simd simd);

}  // namespace weft::physics
