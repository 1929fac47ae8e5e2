#pragma once

#include <span>
#include <vector>

#include "mesh/slice.hpp"
#include "partition/domain.hpp"

namespace weft {

/// The vertices that a rank brought.
struct HeldVertices {
  Index count = 0;
  Array<Index> used;  ///< those that are in some cell, rising
};

/// Collective.
HeldVertices held_vertices(const Comm& comm, const MeshSlice& slice);
/// As if the root had brought them all.
HeldVertices held_by_root(const Domain& domain);

/// The caller's number for each owned vertex. The mesh's own skip the vertices that are in no cell.
/// Collective.
Array<GlobalIndex> input_numbers(const Domain& domain, const HeldVertices& held);

/// Takes a value for each owned vertex to the rank that brought it. An unused vertex gets NaN. Collective.
std::vector<double> to_holders(const Domain& domain, const HeldVertices& held,
                               std::span<const double> values);

}  // namespace weft
