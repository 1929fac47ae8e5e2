#include "physics/solidification/growth.hpp"

#include <fmt/format.h>

#include <numeric>

#include "mesh/cell.hpp"
#include "physics/solidification/start.hpp"

namespace weft::physics {
namespace {

double tip_of(const mesh::Mesh& mesh, const casefile::SolidificationSettings& settings,
              std::span<const double> phase) {
  double tip = 0;
  for (const mesh::Block<Index>& block : mesh.cells()) {
#pragma omp parallel for reduction(max : tip)
    for (Index cell = 0; cell < block.size(); ++cell) {
      const std::span<const Index> corners = block[cell];
      for (Index from = corners.back(); const Index to : corners) {
        if ((phase[from] < 0.5) != (phase[to] < 0.5)) {
          const double share = (0.5 - phase[from]) / (phase[to] - phase[from]);
          tip = std::max(tip, seed_distance(settings, mesh.points[from] +
                                                          share * (mesh.points[to] - mesh.points[from])));
        }
        from = to;
      }
    }
  }
  return tip;
}

}  // namespace

Growth measure_growth(const Comm& comm, const NodeGrid& grid,
                      const casefile::SolidificationSettings& settings, double time,
                      std::span<const stars::NodeState> nodes) {
  // Only the solute's excess is summed, so that rounding does not hide how well it is conserved.
  const double usual = settings.alloy.concentration;
  double area = 0;
  double solid = 0;
  double excess = 0;
#pragma omp parallel for reduction(+ : area, solid, excess)
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    area += grid.areas()[node];
    solid += grid.areas()[node] * (1 - nodes[node].phase);
    excess += grid.areas()[node] * (nodes[node].concentration - usual);
  }
  area = comm.sum(area);
  return {time, comm.max(tip_of(grid.mesh(), settings, grid.field(nodes, &stars::NodeState::phase))),
          comm.sum(solid) / area, usual + comm.sum(excess) / area};
}

GrowthHistory::GrowthHistory(std::span<const double> numbers) {
  for (; numbers.size() >= 4; numbers = numbers.subspan(4))
    rows_.push_back({numbers[0], numbers[1], numbers[2], numbers[3]});
}

void GrowthHistory::add(const Growth& growth) {
  if (!rows_.empty() && rows_.back().time >= growth.time * (1 - 1e-12)) {
    rows_.pop_back();
    listed_ = 0;
  }
  rows_.push_back(growth);
}

double GrowthHistory::speed_at(std::size_t row) const {
  if (rows_.size() < 2) return 0;
  row = std::max<std::size_t>(row, 1);
  if (rows_[row].tip == 0 || rows_[row - 1].tip == 0) return 0;
  return (rows_[row].tip - rows_[row - 1].tip) / (rows_[row].time - rows_[row - 1].time);
}

std::vector<double> GrowthHistory::numbers() const {
  std::vector<double> all;
  for (const auto& [time, tip, solid, solute] : rows_) all.insert(all.end(), {time, tip, solid, solute});
  return all;
}

// The first row takes its speed from the second, so only after that does the text merely grow.
GrowingTable GrowthHistory::table() const {
  const bool is_anew = listed_ < 2;
  if (is_anew) {
    table_ = "t,tip,tip_speed,solid_fraction,mean_concentration\n";
    listed_ = 0;
  }
  for (; listed_ < rows_.size(); ++listed_) {
    const auto& [time, tip, solid, solute] = rows_[listed_];
    table_ += fmt::format("{},{},{},{},{}\n", time, tip, speed_at(listed_), solid, solute);
  }
  return {"growth.csv", table_, is_anew};
}

}  // namespace weft::physics
