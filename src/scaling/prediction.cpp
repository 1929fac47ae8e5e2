#include "scaling/prediction.hpp"

#include <algorithm>
#include <cmath>

namespace weft::scaling {
namespace {

/// Whether its time is that of computing alone.
bool is_undisturbed(const Measurement& point) {
  return point.gap.empty() && point.nodes == 1 && !point.layout.oversubscribed;
}

/// Of the busiest thread.
double work_of(const Measurement& point, std::size_t phase) {
  const double cells =
      static_cast<double>(point.cells) * (1 + point.replication) * point.imbalance / point.layout.cores();
  return phase == static_cast<std::size_t>(Phase::solve) ? cells * static_cast<double>(1 + point.iterations)
                                                         : cells;
}

/// The messages of an exchange travel together, and a global sum by recursive doubling takes one exchange for
/// each doubling of the ranks.
double network_seconds(const Traffic& traffic, int ranks, const Network& network) {
  const double waits = static_cast<double>(traffic.exchanges) +
                       static_cast<double>(traffic.global_sums) * std::ceil(std::log2(ranks));
  return waits * 1e-6 * network.latency + static_cast<double>(traffic.bytes) / (1e9 * network.bandwidth);
}

Measurement predict_one(std::span<const Measurement> points, Measurement point, const Network& network) {
  if (!point.gap.empty()) return point;
  if (!point.traffic) return {point.layout, "its summaries have no counts of messages"};
  const Measurement* model = is_undisturbed(point) ? &point : nullptr;
  for (const Measurement& other : model == nullptr ? points : points.first(0)) {
    const bool is_larger = model == nullptr || other.layout.cores() > model->layout.cores();
    if (is_undisturbed(other) && other.layout.device == point.layout.device && is_larger) model = &other;
  }
  if (model == nullptr) return {point.layout, "no layout ran on one node with cores enough"};

  std::array<double, timed_count> seconds{};
  double rest = model->seconds[whole_run].median;  // that no phase is charged with
  for (std::size_t phase = 0; phase < whole_run; ++phase) {
    rest -= model->seconds[phase].median;
    seconds[phase] = model->seconds[phase].median * work_of(point, phase) / work_of(*model, phase);
    seconds[whole_run] += seconds[phase];
  }
  seconds[whole_run] += rest * work_of(point, whole_run) / work_of(*model, whole_run);
  for (std::size_t phase = 0; phase < timed_count; ++phase)
    point.seconds[phase] = {.median = seconds[phase] +
                                      network_seconds((*point.traffic)[phase], point.layout.ranks, network)};
  point.layout.oversubscribed = false;
  return point;
}

}  // namespace

std::vector<Measurement> predict(std::span<const Measurement> points, const Network& network) {
  std::vector<Measurement> predicted;
  for (const Measurement& point : points) predicted.push_back(predict_one(points, point, network));
  return predicted;
}

}  // namespace weft::scaling
