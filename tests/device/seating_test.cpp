#include "device/seating.hpp"

#include "support/scratch.hpp"

namespace weft {
namespace {

using SeatTable = std::vector<std::array<int, 3>>;

SeatTable seated(const std::vector<View>& views) {
  SeatTable table;
  for (const Seat& seat : seat_ranks(views)) table.push_back({seat.device, seat.leader, seat.sharers});
  return table;
}

TEST(Seating, SharesOutWhatEachRankCanSee) {
  EXPECT_EQ(seated({{4, {70, 80}}, {5, {70, 80}}, {6, {70, 80}}}),
            (SeatTable{{0, 4, 2}, {1, 5, 1}, {0, 4, 2}}));
  EXPECT_EQ(seated({{4, {70}}, {5, {80}}, {6, {90}}}), (SeatTable{{0, 4, 1}, {0, 5, 1}, {0, 6, 1}}));
  EXPECT_EQ(seated({{0, {}}, {1, {80}}, {2, {80, 70}}, {3, {80}}}),
            (SeatTable{{-1, -1, 0}, {0, 1, 2}, {1, 2, 1}, {0, 1, 2}}));
}

}  // namespace
}  // namespace weft
