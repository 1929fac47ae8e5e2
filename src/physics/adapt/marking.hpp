#pragma once

#include "partition/bisection.hpp"

namespace weft::physics {

/// Says how to refine a mesh of simplices, from each cell's share of an error. It aims at equal shares, which
/// is the least error for a number of cells. Every call is collective.
class Marking {
 public:
  /// A share falls with the square of the energy error of elements of that order. The domain must outlive it.
  Marking(const partition::Domain& domain, std::span<const double> shares, int order);

  /// By what factor the cells must multiply for the sum of the shares to fall to this part of itself.
  double growth_for(double part) const;
  partition::Grading grading(double growth) const;
  /// Whether most of the error is in cells so small that their corners would round together if they were
  /// refined.
  bool is_exhausted() const { return is_exhausted_; }

 private:
  /// How often a cell would be halved for the binary logarithms of its share and of a threshold.
  double halvings(double level, double threshold) const { return (level - threshold) / (1 + rate_); }
  /// The sum over the cells of `of(level, halvings)`.
  template <class Of>
  double total(double threshold, Of&& of) const;
  /// The least threshold for which `holds`.
  template <class Holds>
  double threshold_where(Holds&& holds) const;
  double growth_at(double threshold) const;

  const partition::Domain& domain_;
  double rate_;  ///< at which the logarithm of the children's shares together falls with each halving
  Array<double> sizes_;
  double least_size_;
  Array<double> levels_;           ///< the logarithm of each share over the largest
  std::vector<double> histogram_;  ///< of those, over all ranks
  bool is_exhausted_;
};

}  // namespace weft::physics
