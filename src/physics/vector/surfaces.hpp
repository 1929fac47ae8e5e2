#pragma once

#include <functional>
#include <map>

#include "fem/cell_values.hpp"
#include "fem/sampling.hpp"
#include "physics/vector/held_components.hpp"

namespace weft::physics {

// Integrals over the outer faces of a vector field's mesh.

/// Calls `take` for each quadrature point of some sides.
void for_each_surface_point(const mesh::Mesh& mesh, std::span<const mesh::CellSide> sides,
                            const std::function<void(const fem::SideSample&)>& take);

/// The outer faces that this rank owns and whose labels are wanted, but for an axis.
std::vector<mesh::CellSide> own_surface(const mesh::Mesh& mesh,
                                        const std::function<bool(Index label)>& wanted);

/// The vector in the first components of a field that is [node][stride].
Point vector_at(const mesh::Mesh& mesh, const fem::SideSample& sample, std::span<const double> field,
                int stride);

/// The force that the surroundings exert through each label's outer faces. In a component that the label
/// holds, it is the sum of the `reactions` of its nodes, which is what balances the loads. A node of several
/// labels gives each the traction of the `stress` behind it, and shares the rest by area. In another
/// component it is that traction, if it is wanted. Collective.
std::vector<Point> surface_forces(const partition::DofMap& dofs, const HeldComponents& held,
                                  std::span<const double> reactions, const fem::CellValues& stress,
                                  bool with_free);

/// The labels of each named boundary that has outer faces, but for an axis.
std::map<std::string, std::vector<Index>> named_surfaces(const mesh::Mesh& mesh);

}  // namespace weft::physics
