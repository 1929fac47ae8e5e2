#pragma once

#include "fem/sampling.hpp"
#include "physics/scalar/discretisation.hpp"

namespace weft::physics {

/// What enters through each label that has a value. Every call is collective.
///
/// It is the sum of the reactions of its nodes. A node where boundaries meet gives each the flux that the
/// cells behind it show, and shares the rest of its reaction by area.
class DirichletFlows {
 public:
  explicit DirichletFlows(const Discretisation& system);

  /// A state that no solve has made has no reactions, and gets the flux of the cells alone.
  std::vector<double> of(const Solution& solution) const;

 private:
  bool has_value(Index label) const { return system_.problem.labels[label].settings.contains("value"); }
  fem::Snapshot snapshot(const Solution& solution) const;

  const Discretisation& system_;
  fem::Formulas fluxes_;
  Array<std::uint8_t> is_shared_;      ///< for each node
  std::vector<mesh::CellSide> sides_;  ///< that have an owned one of those
};

}  // namespace weft::physics
