#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "base/cores.hpp"
#include "mesh/box.hpp"
#include "mesh/cell.hpp"
#include "mesh/curves.hpp"
#include "partition/clusters.hpp"
#include "partition/domain.hpp"
#include "support/scratch.hpp"

namespace weft {
namespace {

TEST(Sort, AgreesWithAStableSort) {
  std::mt19937_64 random(1);
  for (const int bits : {1, 9, 30, 64}) {
    Array<std::uint64_t> keys(70001);
    for (std::uint64_t& key : keys) key = random() >> (64 - bits) >> random() % bits;
    Array<Index> expected(keys.size());
    std::iota(expected.begin(), expected.end(), 0);
    std::ranges::stable_sort(expected, {}, [&](Index i) { return keys[i]; });
    EXPECT_EQ(sort_keys(keys), expected) << bits;
    EXPECT_TRUE(std::ranges::is_sorted(keys));
  }
}

TEST(Hilbert, StepsFromEachCubeToANeighbour) {
  constexpr int side = 16;
  Array<Point> centres;
  for (int i = 0; i < side * side * side; ++i) {
    const std::array at{i % side, i / side % side, i / side / side};
    centres.push_back({at[0] + 0.5, at[1] + 0.5, at[2] + 0.5});
  }
  Array<std::uint64_t> keys = hilbert_keys({{0, 0, 0}, {side, side, side}}, centres);
  centres = permuted(centres, sort_keys(keys));
  for (std::size_t i = 1; i < centres.size(); ++i) ASSERT_EQ(length(centres[i] - centres[i - 1]), 1) << i;
}

TEST(Partition, OwnsEachVertexOnceAndSharesTheWorkEvenly) {
  start_threads(world(), 2);
  const Domain domain = distribute(world(), make_box(world(), {Shape::tetrahedron, {30, 30, 30}}));
  const Mesh& mesh = domain.mesh;
  std::vector<GlobalIndex> owned = world().all_gather(std::span(mesh.vertex_ids).first(mesh.owned));
  std::ranges::sort(owned);
  std::vector<GlobalIndex> all(std::size_t{31} * 31 * 31);
  std::iota(all.begin(), all.end(), 0);
  EXPECT_EQ(owned, all);

  Array<GlobalIndex> ids = mesh.vertex_ids;
  std::fill(ids.begin() + mesh.owned, ids.end(), -1);
  domain.halo.update(ids);
  EXPECT_EQ(ids, mesh.vertex_ids);

  const partition::Balance balance = balance_of(domain);
  EXPECT_LT(balance.imbalance, 1.05);
  EXPECT_GT(balance.replication, 0.02);
  EXPECT_LT(balance.replication, world().size() == 1 ? 0.06 : 0.2);
}

TEST(Partition, ReverseCuthillMcKeeNarrowsTheBand) {
  start_threads(world(), 1);
  // The input's order has a band of 201, and the best has one of 4 or 5.
  const Comm alone(MPI_COMM_SELF);
  const Domain domain = distribute(alone, make_box(alone, {Shape::triangle, {200, 3}}));
  Index band = 0;
  for (Index row = 0; row < domain.mesh.owned; ++row)
    band = std::max(band, row - domain.pattern.diagonal[row].front());
  EXPECT_LE(band, 8);
}

TEST(Errors, OneRankEndsAllWithItsMessage) {
  const std::string message = refusal([] {
    if (world().rank() == world().size() - 1) throw InputError("the last rank objects");
    world().sum(1.0);
  });
  EXPECT_EQ(message, "the last rank objects");
}

}  // namespace
}  // namespace weft
