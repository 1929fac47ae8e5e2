#pragma once

#include <map>
#include <span>

#include "base/array.hpp"

namespace weft::physics {

/// Divides the reaction of a node among the boundaries that hold it. Each gets the flow that the cells behind
/// it show, and its part of the rest by area.
class NodalShares {
 public:
  /// `row` is the reaction's place, and `account` that of the boundary's total.
  void add(std::size_t row, Index account, double flow, double area) {
    Share& share = shares_[row][account];
    share = {share.flow + flow, share.area + area};
  }

  void distribute(std::span<const double> reactions, std::span<double> totals) const {
    for (const auto& [row, of_account] : shares_) {
      Share rest{reactions[row], 0};
      for (const auto& [account, share] : of_account) rest = {rest.flow - share.flow, rest.area + share.area};
      for (const auto& [account, share] : of_account)
        totals[account] += share.flow + rest.flow * share.area / rest.area;
    }
  }

 private:
  struct Share {
    double flow = 0, area = 0;
  };
  std::map<std::size_t, std::map<Index, Share>> shares_;
};

}  // namespace weft::physics
