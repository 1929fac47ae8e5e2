#include "weft/simulation.hpp"

#include <cmath>

#include "plate.hpp"

namespace {

const std::vector<double>& solution_of(const weft::Result& result) {
  return result.snapshots.back().fields.at("u").values;
}

TEST(Simulation, EveryRankGetsTheFieldsAtThePassedPoints) {
  const weft::MeshArrays whole = whole_plate(2), slice = slice_of(whole);
  weft::Simulation simulation =
      weft::Simulation::from_text(MPI_COMM_WORLD, plate_case, {.threads = 1}, &slice);
  for (const double source : {2, 6}) {
    const weft::Result result = simulation.run({{"equation.source=" + std::to_string(source)}});
    ASSERT_EQ(result.mesh.coordinates, whole.coordinates);
    const std::vector<double>& u = solution_of(result);
    EXPECT_TRUE(std::isnan(u[0]) && std::isnan(u[1]));
    for (std::size_t i = 2; i < u.size(); ++i)
      EXPECT_NEAR(u[i], 1 + source / 2 * (plate_solution(whole.coordinates[2 * i]) - 1), 1e-9);
    EXPECT_EQ(result.regions.at("west").size(), 18);
    EXPECT_MENTIONS(result.summary, "\"unknowns\": 49");
  }
}

TEST(Simulation, ItsSystemIsSolvedByItsSolution) {
  weft::Simulation simulation = weft::Simulation::from_text(
      MPI_COMM_WORLD, box_case, {.overrides = {"discretization.order=2"}, .threads = 1});
  const std::vector<double> u = solution_of(simulation.run());
  const weft::SparseSystem system = simulation.assemble();
  ASSERT_EQ(system.right_side.size(), 13 * 13);
  for (std::size_t row = 0; row < u.size(); ++row) {
    double product = 0;
    for (std::int64_t k = system.row_starts[row]; k < system.row_starts[row + 1]; ++k)
      product += system.values[k] * u[system.columns[k]];
    EXPECT_NEAR(product, system.right_side[row], 1e-9);
  }
}

TEST(Simulation, ATransientRunGivesItsSeriesAndItsHistory) {
  const std::string text =
      "[mesh]\nbox.cells = [4, 4]\n[equation]\ntype = 'poisson'\nsource = 3\n[time]\nstep = 0.5\nend = 2";
  const weft::Result result =
      weft::Simulation::from_text(MPI_COMM_WORLD, text, {.threads = 1}).run({.series = true});
  ASSERT_EQ(result.snapshots.size(), 5);
  for (const weft::Snapshot& snapshot : result.snapshots)
    EXPECT_NEAR(snapshot.fields.at("u").values[7], 3 * snapshot.time, 1e-7);
  EXPECT_MENTIONS(result.tables.at("history.csv"), "\n1.5,");
}

TEST(Simulation, GoesOnAfterAMistake) {
  weft::Simulation simulation = weft::Simulation::from_text(MPI_COMM_WORLD, box_case, {.threads = 1});
  EXPECT_MENTIONS(refusal([&] { simulation.run({{"boundary.left.value=1"}}); }), "no boundary \"left\"");
  if (size_of() > 1) {
    EXPECT_MENTIONS(refusal([&] { simulation.run({{"equation.source=" + std::to_string(rank_in())}}); }),
                    "rank 1 sets other");
  }
  EXPECT_NEAR(solution_of(simulation.run()).back(), 2, 1e-9);
}

}  // namespace
