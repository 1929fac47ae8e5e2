#pragma once

#include "base/array.hpp"

namespace weft::inline base {

/// What a rank has put on the network.
struct Traffic {
  GlobalIndex messages = 0, bytes = 0;  ///< sent to single ranks
  GlobalIndex exchanges = 0;            ///< runs of messages with no wait between them
  GlobalIndex global_sums = 0;          ///< and other collective calls

  void add(const Traffic& other, int sign = 1) {
    messages += sign * other.messages;
    bytes += sign * other.bytes;
    exchanges += sign * other.exchanges;
    global_sums += sign * other.global_sums;
  }
};

/// Of this process so far. The program counts it in `mpi_counters.cpp`; a library leaves MPI's functions
/// alone, so there it stays 0.
inline Traffic traffic_so_far;

}  // namespace weft::inline base
