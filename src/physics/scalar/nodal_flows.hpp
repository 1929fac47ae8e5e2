#pragma once

#include "fem/sampling.hpp"
#include "physics/scalar/problem.hpp"

namespace weft::physics {

/// What a velocity that another field gives carries in through the boundaries. Such a velocity conserves the
/// capacity only against the shape functions, and may seem to cross a wall here and there. So what enters at
/// a node is taken from the cells round it, as the equations have it. Every call is collective.
class NodalFlows {
 public:
  /// Whether a problem has such a velocity, with a known divergence, and carries capacity times u.
  static bool suit(const Problem& problem);

  NodalFlows(const Problem& problem, const partition::DofMap& dofs);

  /// The capacity that enters at an owned node, through the facets of one label.
  struct Share {
    Index node, label;
    double inflow;
    double apparent;  ///< what the velocity on those facets brings in, where it enters
  };
  const std::vector<Share>& at(double time, std::span<const double> u) const;

 private:
  const partition::DofMap& dofs_;
  Simd simd_;
  fem::Formulas flows_;                            ///< capacity times velocity
  std::vector<expression::Expression> recharges_;  ///< its divergence, by label
  std::vector<mesh::CellSide> sides_;
  mutable std::optional<std::vector<Share>> shares_;
};

}  // namespace weft::physics
