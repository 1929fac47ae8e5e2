#pragma once

#include <string>
#include <vector>

#include "physics/march.hpp"
#include "physics/solidification/grid.hpp"

namespace weft::physics {

/// What the crystal amounts to at one time.
struct Growth {
  double time = 0;
  double tip = 0;  ///< the greatest distance from a seed at which the phase is one half; 0 if there is none
  double solid_fraction = 0, mean_concentration = 0;
};

/// Collective.
Growth measure_growth(const Comm& comm, const NodeGrid& grid,
                      const casefile::SolidificationSettings& settings, double time,
                      std::span<const stars::NodeState> nodes);

class GrowthHistory {
 public:
  GrowthHistory() = default;
  /// From `numbers`.
  explicit GrowthHistory(std::span<const double> numbers);

  /// It replaces the last one if that is of the same time.
  void add(const Growth& growth);
  const Growth& first() const { return rows_.front(); }
  const Growth& last() const { return rows_.back(); }
  /// Over the time between the last two; 0 if there is only one.
  double tip_speed() const { return speed_at(rows_.size() - 1); }

  /// For a checkpoint.
  std::vector<double> numbers() const;
  GrowingTable table() const;

 private:
  double speed_at(std::size_t row) const;

  std::vector<Growth> rows_;
  mutable std::string table_;  ///< the text of the first `listed_` rows
  mutable std::size_t listed_ = 0;
};

}  // namespace weft::physics
