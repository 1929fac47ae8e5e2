#include "base/timer.hpp"

#include "base/log.hpp"

namespace weft::inline base {

Traffic Timings::most_of(const Traffic& mine) const {
  std::array counts{mine.messages, mine.bytes, mine.exchanges, mine.global_sums};
  comm_.reduce(counts, MPI_MAX);
  return {counts[0], counts[1], counts[2], counts[3]};
}

Traffic Timings::total_traffic() const {
  Traffic mine = traffic_so_far;
  mine.add(before_start_, -1);
  return most_of(mine);
}

void Timings::announce(Phase phase, std::string_view outcome) const {
  report("{:<10}{:>8.3f} s   {}", phase_names[static_cast<int>(phase)], slowest(phase), outcome);
}

}  // namespace weft::inline base
