#pragma once

#include <array>
#include <cstdint>
#include <optional>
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
struct OuterFacet {
  /// In order round it.
  std::span<const Index> corners() const { return std::span(vertices).first(size); }
  Point area() const { return shares[0] + shares[1] + shares[2] + shares[3]; }

  std::array<Index, 4> vertices{};
  int size = 0;
  Index label = 0;
  FlowBoundary kind = FlowBoundary::wall;
  std::array<Point, 4> shares{};  ///< each corner's part of the area, out of the fluid
  /// On a corner's share, the weight of the pressure at the other end of the edge from corner r to the next.
  std::array<double, 4> blends{};
};

/// How a gradient weighs a neighbour: by one over the square of its distance, or all alike.
enum class GradientWeights : std::uint8_t { inverse_distance, unit };

/// The stabilised scheme has an `EdgeDiffusion`, and a dual and gradients that suit thin cells.
enum class FlowScheme : std::uint8_t { plain, stabilised };

/// The plain one serves for simplices, unless they lie in thin layers on the walls. `kinds` has an entry for
/// each label. Collective.
FlowScheme scheme_for(const partition::Domain& domain, std::span<const FlowBoundary> kinds);

/// The median-dual cells round the owned vertices of a mesh. Edges are the entries of its `pattern`, so an
/// edge between two owned vertices is there twice.
class Dual {
 public:
  /// `kinds` has an entry for each label.
  Dual(const partition::Domain& the_domain, std::span<const FlowBoundary> kinds, GradientWeights weighting,
       FlowScheme the_scheme = FlowScheme::plain);

  /// The domain's, less the diagonals of cells and of their sides.
  const partition::Pattern& pattern() const { return edges_ ? *edges_ : domain.pattern; }

  const partition::Domain& domain;
  FlowScheme scheme;
  Array<Point> areas;     ///< [entry]: of the face from its row to its column
  Array<double> weights;  ///< [entry]: of the column in the row's gradient
  /// [vertex]: half the inverse of the least-squares matrix, by rows
  Array<std::array<Point, 3>> inverses;
  std::vector<OuterFacet> facets;
  Lists<OuterFacet> facets_by_thread;  ///< those with a corner that the thread owns

 private:
  void drop_diagonals();
  void fit_gradients(GradientWeights weighting);

  std::optional<partition::Pattern> edges_;  ///< empty on simplices
};

}  // namespace weft::flow
