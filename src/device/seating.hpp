#pragma once

#include <vector>

#include "base/comm.hpp"

namespace weft::device {

/// Which device a rank may use, and with whom.
struct Seat {
  int rank = 0;
  int device = -1;  ///< among the rank's `usable_devices`
  int leader = -1;  ///< the lowest rank at that device
  int sharers = 0;  ///< the ranks at it; 0 for a rank that sees none
};

/// The devices that a rank can see, each by a number that is the same for all who see it.
struct View {
  int rank;
  std::vector<GlobalIndex> devices;
};

/// Gives each rank in turn the least crowded device that it can see.
std::vector<Seat> seat_ranks(const std::vector<View>& views);

/// The seats of the ranks on this rank's node. Throws an `InputError` if a rank has no usable device, unless
/// it `may_lack` any and some other rank has one. Collective.
std::vector<Seat> seat_node(const Comm& comm, bool may_lack, bool single);

}  // namespace weft::device
