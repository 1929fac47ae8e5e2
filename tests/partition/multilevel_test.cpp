#include "partition/multilevel.hpp"

#include <thread>

#include "base/signals.hpp"
#include "partition/metis.hpp"
#include "support/scratch.hpp"

namespace weft {
namespace {

/// A cube of 2^bits nodes along each edge, in Morton's order.
std::vector<Link> lattice_links(int bits) {
  const auto id_of = [&](std::array<int, 3> at) {
    Index id = 0;
    for (int bit = 0; bit < 3 * bits; ++bit) id |= (at[bit % 3] >> bit / 3 & 1) << bit;
    return id;
  };
  const int side = 1 << bits;
  std::vector<Link> links;
  for (int i = 0; i < side * side * side; ++i) {
    const std::array at{i % side, i / side % side, i / side / side};
    links.push_back({id_of(at), id_of(at), 1});
    for (int axis = 0; axis < 3; ++axis) {
      if (std::array next = at; ++next[axis] < side) links.push_back({id_of(at), id_of(next), 1});
    }
  }
  return links;
}

Index cut_of(std::span<const Link> links, std::span<const int> parts) {
  return static_cast<Index>(
      std::ranges::count_if(links, [&](Link link) { return parts[link.from] != parts[link.to]; }));
}

TEST(Multilevel, SplitsInGroupsAsWellAsMetisDoesAtOnce) {
  const std::vector<Link> links = lattice_links(5);
  const ClusterGraph graph(Comm(MPI_COMM_SELF), 1 << 15, links);
  const std::vector sizes(30, 1.0);
  const Array<int> parts = split_clusters(graph, sizes, nullptr, {.at_once = 4});
  for (int part = 0; part < 30; ++part) EXPECT_LT(std::ranges::count(parts, part), 1.02 * graph.total / 30);
  EXPECT_LE(cut_of(links, parts), cut_of(links, split_by_metis(graph, sizes)));
}

TEST(Multilevel, GivesTheSameOnAllRanksAsOnOne) {
  const std::vector<Link> links = lattice_links(5);
  const auto [first, count] = even_share(world(), std::ssize(links));
  const ClusterGraph whole(Comm(MPI_COMM_SELF), 1 << 15, links);
  const ClusterGraph spread(world(), 1 << 15, std::span(links).subspan(first, count));
  std::vector sizes(world().size(), 1.0);
  sizes[0] = 3;
  for (const int at_once : {2, 64}) {
    const std::vector<int> parts = world().all_gather(split_clusters(spread, sizes, nullptr, {at_once}));
    EXPECT_TRUE(std::ranges::equal(parts, split_clusters(whole, sizes, nullptr, {at_once}))) << at_once;
    EXPECT_NEAR(std::ranges::count(parts, 0) / (3.0 * whole.total / (world().size() + 2)), 1, 0.03);
  }
}

TEST(Multilevel, MovesNodesOutOfAPartThatCostsMoreThanItWeighs) {
  const ClusterGraph graph(Comm(MPI_COMM_SELF), 1 << 12, lattice_links(4));
  const auto cost = [](const Array<int>& parts) {
    const auto count = [&](int part) { return static_cast<double>(std::ranges::count(parts, part)); };
    return std::vector{200 + count(0), count(1)};
  };
  const std::vector<double> costs = cost(split_clusters(graph, std::vector{1.0, 1.0}, cost));
  EXPECT_NEAR(costs[0] / costs[1], 1, 0.03);
}

// METIS jumps out of its signal handler, which the sanitizers would not follow, so scripts/test --full asks
// for this by name.
TEST(Multilevel, DISABLED_SigtermDuringMetisIsPassedOn) {
  const Comm alone(MPI_COMM_SELF);
  const ClusterGraph graph(alone, 1 << 18, lattice_links(6));
  const std::vector sizes(8, 1.0);
  const std::vector<int> undisturbed = split_by_metis(graph, sizes);
  const StopSignals signals;
  const auto handler = [] {
    struct sigaction action{};
    sigaction(SIGTERM, nullptr, &action);
    return action.sa_handler;
  };
  const std::jthread sender([&, own = handler(), target = pthread_self()] {
    while (handler() == own) std::this_thread::yield();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    pthread_kill(target, SIGTERM);  // NOLINT(bugprone-bad-signal-to-kill-thread): it is caught
  });
  EXPECT_EQ(split_by_metis(graph, sizes), undisturbed);
  EXPECT_THROW(signals.poll(alone), Interrupted);
}

}  // namespace
}  // namespace weft
