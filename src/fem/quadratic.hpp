#pragma once

#include <span>

#include "partition/domain.hpp"

namespace weft::fem {

/// A domain's cells and facets at order 2, in the same order and on its curved shape. The corners keep their
/// ids, and the other nodes follow in order of their keys. A node belongs to the owner of its lowest parent,
/// which has all the cells around it. Collective.
partition::RankPart raise_order(const partition::Domain& domain);

/// Refuses a mesh of order 2 that has a cell which is inside out, or warns if it only just is.
/// Collective.
void check_curved_cells(const Comm& comm, const mesh::Mesh& quadratic);

/// A vector field at the nodes of `quadratic`, from its values at the vertices of `linear` and a fetched
/// table of how far it is from the mean of each node's parents.
Array<Point> raise_field(const mesh::Mesh& linear, const mesh::Mesh& quadratic, std::span<const Point> values,
                         const mesh::Curvature& deviations);

}  // namespace weft::fem
