#pragma once

#include <array>
#include <optional>

#include "base/timer.hpp"
#include "scaling/plan.hpp"

namespace weft::scaling {

/// The phases of a run, then the whole of it.
inline constexpr std::size_t timed_count = phase_names.size() + 1;
inline constexpr std::size_t whole_run = timed_count - 1;
constexpr std::string_view timed_name(std::size_t phase) {
  return phase == whole_run ? "total" : phase_names[phase];
}

/// Seconds, over the repeats.
struct Spread {
  double min = 0, median = 0, max = 0;
};

/// What the runs of one layout gave. A gap has no figures.
struct Measurement {
  Layout layout;
  std::string gap{};  ///< why there is no result; empty if there is one
  GlobalIndex cells = 0, iterations = 0;
  int nodes = 0;
  double imbalance = 0, replication = 0;
  std::string shares{};  ///< "cpu 0.4; NVIDIA H100 0.6"
  std::array<Spread, timed_count> seconds{};
  std::optional<std::array<Traffic, timed_count>> traffic{};
};

/// Reads the runs of a layout. It is a gap unless every repeat finished, on the planned ranks and threads.
Measurement measure_layout(const StudyPlan& plan, const Layout& layout);

struct Gain {
  double speedup = 0, efficiency = 0;
};

/// From cells per second, which suits strong and weak studies alike. Nothing if either is a gap.
std::optional<Gain> gain_over(const Measurement& baseline, const Measurement& point, std::size_t phase);

}  // namespace weft::scaling
