#pragma once

#include "base/comm.hpp"
#include "io/node_orders.hpp"
#include "mesh/slice.hpp"
#include "weft/weft.hpp"

namespace weft::api {

/// Checks a caller's arrays, and copies them. Collective.
mesh::MeshSlice slice_of(const Comm& comm, const MeshArrays& arrays,
                         io::NodeConvention convention = io::NodeConvention::gmsh);

ElementType element_type(Shape shape, int nodes);

}  // namespace weft::api
