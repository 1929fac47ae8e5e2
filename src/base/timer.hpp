#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <string_view>

#include "base/comm.hpp"
#include "base/traffic.hpp"

namespace weft::inline base {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

enum class Phase : std::uint8_t { read, partition, setup, assemble, solve, write };
inline constexpr std::array<std::string_view, 6> phase_names{"read",     "partition", "setup",
                                                             "assemble", "solve",     "write"};

/// The time and the traffic of each of a run's phases.
class Timings {
 public:
  explicit Timings(const Comm& comm) : comm_(comm) {}

  /// Calls `work`, charges its time to `phase` and returns its result.
  template <class Work>
  decltype(auto) measure(Phase phase, Work&& work) {
    const Charge charge{accounts_[static_cast<int>(phase)]};
    return work();
  }

  /// The slowest rank's time. Collective.
  double slowest(Phase phase) const { return comm_.max(accounts_[static_cast<int>(phase)].seconds); }
  double total() const { return comm_.max(since_start_.seconds()); }

  /// Each count is that of the rank which has the most. Collective.
  Traffic busiest(Phase phase) const { return most_of(accounts_[static_cast<int>(phase)].traffic); }
  Traffic total_traffic() const;

  /// Prints the report's line for a phase that has ended. Collective.
  void announce(Phase phase, std::string_view outcome) const;

 private:
  struct Account {
    double seconds = 0;
    Traffic traffic;
  };

  struct Charge {
    Account& account;
    Stopwatch watch{};
    Traffic before = traffic_so_far;

    ~Charge() {
      account.seconds += watch.seconds();
      account.traffic.add(traffic_so_far);
      account.traffic.add(before, -1);
    }
  };

  Traffic most_of(const Traffic& mine) const;

  Comm comm_;
  Stopwatch since_start_;
  Traffic before_start_ = traffic_so_far;
  std::array<Account, phase_names.size()> accounts_{};
};

}  // namespace weft::inline base
