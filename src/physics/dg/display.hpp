#pragma once

#include <map>
#include <span>

#include "dg/space.hpp"

namespace weft {

/// A mesh of small linear cells on which any viewer can show a space's functions. Each cell is cut into
/// `degree` pieces along every edge, and shares no vertex with another. That gives it as many vertices as
/// coefficients, at the same places of a vector; their ids count through the cells in the input's order.
struct Display {
  /// Collective.
  explicit Display(const DgSpace& the_space);

  Array<double> values_of(std::span<const double> coefficients) const;

  const DgSpace& space;
  std::map<Shape, Tabulation> lattices;  ///< the basis at a cell's vertices
  Mesh mesh;
};

}  // namespace weft
