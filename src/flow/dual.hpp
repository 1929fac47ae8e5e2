#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "partition/domain.hpp"

namespace weft::flow {

/// (p, u, v, w) at a vertex, or their residuals.
using Unknowns = std::array<double, 4>;
/// Half their derivatives along x, y and z: times an edge, that is the change up to its middle.
using HalfGradient = std::array<Unknowns, 3>;

enum class FlowBoundary : std::uint8_t { wall, symmetry, farfield };

/// An outer facet with an owned corner.
struct CellSidet {
  std::array<Index, 3> corners;  ///< a segment has only the first two
  Index label;
  FlowBoundary kind;
  Point area;  ///< out of the fluid
};

/// How a gradient weighs a neighbour: by one over the square of its distance, or all alike.
enum class GradientWeights : std::uint8_t { inverse_distance, unit };

/// The median-dual cells round the owned vertices of a mesh of simplices. Edges are the entries of the
/// domain's pattern, so an edge between two owned vertices is there twice.
struct Dual {
  /// `kinds` has an entry for each label.
  Dual(const partition::Domain& the_domain, std::span<const FlowBoundary> kinds, GradientWeights weighting);

  const partition::Domain& domain;
  Array<Point> areas;     ///< [entry]: of the face from its row to its column
  Array<double> weights;  ///< [entry]: of the column in the row's gradient
  /// [vertex]: half the inverse of the least-squares matrix, by rows
  Array<std::array<Point, 3>> inverses;
  std::vector<CellSidet> facets;
  Lists<CellSidet> facets_by_thread;  ///< those with a corner that the thread owns
};

}  // namespace weft::flow
