#pragma once

#include <array>
#include <nlohmann/json_fwd.hpp>

#include "expression/interval.hpp"

namespace weft::physics {

class Discretisation;
struct Solution;

/// Where the heat comes from and goes to: as rates, or as amounts over some time.
struct Balance {
  double stored = 0;
  double sources = 0;    ///< less the reaction
  double diffusive = 0;  ///< inward, through the boundaries
  double advected = 0;   ///< inward, less what the flow takes out
  double gross = 0;      ///< half of all that enters and leaves, place by place

  /// What is left over the largest term. What enters counts as one, since it may all leave again.
  double imbalance() const;

  std::array<double, 5> numbers() const { return {stored, sources, diffusive, advected, gross}; }
  nlohmann::ordered_json summary() const;
};

/// a x + b y
Balance combination(double a, const Balance& x, double b, const Balance& y);

/// What the sources and the conditions supply, without the reactions of Dirichlet rows. The solution
/// keeps them by label. Collective.
Balance supplied(const Discretisation& system, Solution& solution);

/// Adds what the last solve found, given the rate of storage. Its equations were divided by `theta`.
/// Collective.
Balance completed(Balance supplies, Discretisation& system, double stored, double theta);

/// What to add to the gross rate for a u in that range. Where u is at rest all the terms are noise, of the
/// size of the load's rounding. Collective.
double gross_at_rest(Discretisation& system, const expression::Interval& u);

void warn_of_imbalance(const Discretisation& system, const Solution& solution);

}  // namespace weft::physics
