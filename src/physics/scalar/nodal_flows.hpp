#pragma once

#include "physics/scalar/discretisation.hpp"

namespace weft::physics {

/// What a velocity that another field gives carries in through the boundaries. Such a velocity conserves the
/// capacity only against the shape functions, and may seem to cross a wall here and there. So what enters at
/// a node is taken from the cells round it, as the equations have it. Every call is collective.
class NodalFlows {
 public:
  explicit NodalFlows(const Discretisation& system);

  /// The capacity that enters at an owned node, through the facets of one label.
  struct Share {
    Index node, label;
    double inflow;
  };
  const std::vector<Share>& at(const Solution& solution) const;

 private:
  const Discretisation& system_;
  fem::Formulas flows_;  ///< capacity times velocity
  std::vector<mesh::CellSide> sides_;
  mutable std::optional<std::vector<Share>> shares_;
};

}  // namespace weft::physics
