#include <cmath>
#include <csignal>

#include "base/router.hpp"
#include "base/signals.hpp"
#include "support/scratch.hpp"

namespace weft {
namespace {

/// Starts passing so many copies of a number to the next rank.
Exchange pass_on(const Comm& comm, char number, Array<char>& received) {
  const Index count = count_of(received);
  return {comm,
          Array<char>(received.size(), number),
          {{(comm.rank() + 1) % comm.size(), 0, count}},
          received.data(),
          {{(comm.rank() + comm.size() - 1) % comm.size(), 0, count}},
          1};
}

// Short messages are sent at once, and long ones only when their receiver is ready.
TEST(Errors, EndRanksThatWaitForMessagesAndLeaveNoneBehind) {
  const Comm comm = world();
  for (const std::size_t bytes : {8, 1 << 20}) {
    for (const bool is_in_flight : {false, true}) {
      Array<char> received(bytes);
      const std::string message = refusal([&] {
        for (int round = 0; round < 10; ++round) {
          const bool fails = round == 3 && comm.rank() == comm.size() / 2;
          if (fails && !is_in_flight) throw InputError("the middle rank objects");
          Exchange exchange = pass_on(comm, 1, received);
          if (fails) throw InputError("the middle rank objects");
          if (is_in_flight && round == 4) comm.sync();
          exchange.wait();
        }
      });
      EXPECT_EQ(message, "the middle rank objects");
      pass_on(comm, 2, received).wait();
      EXPECT_EQ(received, Array<char>(bytes, 2));
    }
  }
}

TEST(Errors, OfASubgroupReachAllRanks) {
  const std::string message = refusal([] {
    const Subgroup half(world(), world().rank() % 2);
    agree(half.comm(), [&] {
      if (world().rank() == world().size() - 1) throw InputError("the last rank objects");
      half.comm().sync();
    });
    world().sync();
  });
  EXPECT_EQ(message, "the last rank objects");
}

// The last rank comes only when the first has finished, which a meeting would never let it do.
TEST(Exchange, WaitsOnlyForNeighbours) {
  const Comm comm = world();
  if (comm.size() < 3) GTEST_SKIP();
  const int last = comm.size() - 1;
  constexpr int tag = 7;
  if (comm.rank() == last) MPI_Recv(nullptr, 0, MPI_BYTE, 0, tag, comm.handle(), MPI_STATUS_IGNORE);
  const Messages partner = comm.rank() < 2 ? Messages{{1 - comm.rank(), 0, 1}} : Messages();
  const int mine = comm.rank();
  int theirs = -1;
  exchange(comm, &mine, partner, &theirs, partner, sizeof(int));
  if (comm.is_root()) MPI_Send(nullptr, 0, MPI_BYTE, last, tag, comm.handle());
  EXPECT_EQ(theirs, comm.rank() < 2 ? 1 - comm.rank() : -1);
}

TEST(Reductions, GiveAllRanksTheSameAtAnyLength) {
  const Comm comm = world();
  for (const int length : {1, Meeting::capacity, Meeting::capacity + 1}) {
    std::vector<GlobalIndex> sums(length, (GlobalIndex{1} << 60) / comm.size() + 1);
    std::vector<double> least(length, 0.5 - comm.rank());
    comm.reduce(sums, MPI_SUM);
    comm.reduce(least, MPI_MIN);
    EXPECT_EQ(sums.back(), ((GlobalIndex{1} << 60) / comm.size() + 1) * comm.size());
    EXPECT_EQ(least.back(), 1.5 - comm.size());
  }
  for (int rank = 0; rank < comm.size(); ++rank)
    EXPECT_TRUE(std::isnan(comm.max(comm.rank() == rank ? NAN : 1.0)));
}

TEST(Signals, ToOneRankInterruptAllButOnlyWhereThatIsAllowed) {
  const StopSignals signals;
  if (world().rank() == world().size() - 1) std::raise(SIGUSR1);
  EXPECT_EQ(world().sum(1), world().size());
  const Interruptible scope(world());
  EXPECT_EQ(Comm(MPI_COMM_SELF).sum(1), 1);
  EXPECT_THROW(world().sum(1), Interrupted);
}

}  // namespace
}  // namespace weft
