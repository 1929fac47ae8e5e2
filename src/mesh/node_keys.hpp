#pragma once

#include "mesh/node_table.hpp"

namespace weft::mesh {

/// The place of each key among the different ones of all ranks, on a mesh of so many vertices. Collective.
Array<GlobalIndex> rank_keys(const Comm& comm, const Array<NodeKey>& keys, GlobalIndex vertices);

/// The even share of all ranks' points that a slice holds. A point may be given several times. Collective.
Array<Point> points_by_id(const Comm& comm, std::span<const GlobalIndex> ids, std::span<const Point> points,
                          GlobalIndex vertices);

}  // namespace weft::mesh
