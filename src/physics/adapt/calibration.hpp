#pragma once

#include <vector>

namespace weft::physics {

/// What the rounds so far say of their own estimates. At a strong singularity one order more finds only a
/// small part of the error, and then the result keeps moving by more than the estimates fall.
class Calibration {
 public:
  /// `rate` is the power of the unknowns by which an error in the energy norm should fall, or 0 for a goal.
  explicit Calibration(double rate) : rate_(rate) {}

  /// Adds a round, and returns by what factor its estimate is too small.
  double add(double unknowns, double value, double estimate);

 private:
  struct Entry {
    double unknowns, value, estimate;
    double factor = 0;
  };

  double rate_;
  std::vector<Entry> rounds_;
};

}  // namespace weft::physics
