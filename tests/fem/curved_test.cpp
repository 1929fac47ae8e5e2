// Curved cells, on a quarter of a pipe: at order 2, with DG, under `refine` and through files.
#include <cmath>
#include <numbers>

#include "base/point.hpp"
#include "meshtools/commands.hpp"
#include "support/cases.hpp"

namespace weft::cases {
namespace {

constexpr double right_angle = std::numbers::pi / 2;
const double flow_through_wall = right_angle / std::numbers::ln2;
const std::string across_wall = poisson + unit_drop + tight + "[output]\nexact = 'log(x^2 + y^2) / log(4)'\n";
const std::string dg_order_3 = "[discretization]\nmethod = 'dg'\norder = 3\n";

class CurvedMesh : public testing::TestWithParam<std::tuple<int, bool>> {
 protected:
  std::string mesh(int n) { return study.use(curved_mesh(dimension, n, std::get<1>(GetParam()))); }

  int dimension = std::get<0>(GetParam());
  Study study;
};

INSTANTIATE_TEST_SUITE_P(Kinds, CurvedMesh, testing::Combine(testing::Values(2, 3), testing::Bool()));

TEST_P(CurvedMesh, ConvergesAtThirdOrder) {
  const int n = dimension == 2 ? 16 : 4;
  const Summary coarse = study.run(mesh(n) + across_wall + order_2);
  const Summary fine = study.run(mesh(2 * n) + across_wall + order_2);
  EXPECT_NEAR(std::log2(coarse["error/l2"] / fine["error/l2"]), 3, 0.35);
  EXPECT_NEAR(fine["inflow/xmax"], flow_through_wall, 1e-4);
  EXPECT_NEAR(fine["mesh/volume"], 1.5 * right_angle, 5e-5);
  EXPECT_NEAR(fine["mesh/boundaries/xmax"], 2 * right_angle, 5e-5);
}

// The second derivatives of a linear function vanish only if those of the map are allowed for.
TEST_P(CurvedMesh, PassesThePatchTestWithSupg) {
  const std::string equation =
      convection + "diffusivity = 0.05\nsource = -3\nvelocity = [1, 2" + (dimension == 3 ? ", 0]\n" : "]\n");
  const Summary summary =
      study.run(mesh(4) + equation + order_2 + tight +
                "[boundary.'*']\nvalue = 'x - 2*y + 3*z'\n[output]\nexact = 'x - 2*y + 3*z'\n");
  EXPECT_LT(summary["error/max"], 1e-10);
}

TEST_P(CurvedMesh, RefinementKeepsTheShape) {
  const double volume = study.run(mesh(2) + across_wall + order_2)["mesh/volume"];
  EXPECT_NEAR(study.run(mesh(2) + "refine = 2\n" + across_wall + order_2)["mesh/volume"], volume, 1e-12);

  const auto shortfall = [&](int refine) {
    return volume - study.run(mesh(2) + fmt::format("refine = {}\n", refine) + across_wall)["mesh/volume"];
  };
  EXPECT_NEAR(shortfall(1) / shortfall(2), 4, 0.2);
}

TEST_P(CurvedMesh, ConversionAndResultsKeepTheShape) {
  const Summary original = study.run(mesh(2) + across_wall + order_2);
  agree(world(), [&] {
    meshtools::convert_mesh(world(), {study.folder() / "sample.msh"}, study.folder() / "converted.xdmf");
  });
  Study reader;
  for (const auto& file : {study.folder() / "converted.xdmf", study.output() / "solution.xdmf"}) {
    const Summary again =
        reader.run(fmt::format("[mesh]\nfile = '{}'\n", file.string()) + across_wall + order_2);
    for (const char* path : {"unknowns", "mesh/vertices", "mesh/volume", "inflow/xmax", "error/max"})
      EXPECT_NEAR(again[path], original[path], 1e-10) << path;
  }
}

TEST(Curved, ProbesFindPointsThatOnlyTheCurveCovers) {
  Study study;
  const double radius = 1.995;
  const Summary summary = study.run(
      study.use(curved_mesh(3, 4)) + across_wall +
      fmt::format("probes = [[{}, {}, 0.4]]\n", radius * std::cos(0.2), radius * std::sin(0.2)) + order_2);
  EXPECT_NEAR(summary["probes/0"], std::log2(radius), 2e-4);
}

TEST(Curved, ProbesFindPointsInACellMuchThinnerThanItsBulge) {
  SampleMesh arc{2, {{0, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 1, 0}}, {{3, {0, 1, 2, 3}, {"shell"}}}};
  const auto bend = [](const Point& p) { return Point{p[0], 0.4 * p[0] * (1 - p[0]) + 1e-4 * p[1], 0}; };
  arc.raise().move(bend);
  Study study;
  const std::string text =
      study.use(arc) + poisson + order_2 + tight + "[boundary.'*']\nvalue = 'x'\n[output]\n";
  for (const Point& at : {Point{0, 0, 0}, Point{0.1, 0.5, 0}, Point{0.8, 1, 0}}) {
    const Summary summary = study.run(text + fmt::format("probes = [[{}, {}]]", bend(at)[0], bend(at)[1]));
    EXPECT_NEAR(summary["probes/0"], at[0], 1e-7);
  }
}

TEST(Curved, DgPassesThePatchTest) {
  Study study;
  const Summary summary = study.run(study.use(curved_mesh(2, 2)) + poisson + dg_order_3 + tight +
                                    "[boundary.'*']\nvalue = 'x - 2*y'\n[output]\nexact = 'x - 2*y'\n");
  EXPECT_LT(summary["error/max"], 1e-9);
}

TEST(Curved, APowerIsSpreadOverTheCurvedWallInAnyUnits) {
  Study study;
  for (const std::string& method : {order_2, dg_order_3}) {
    const Summary summary =
        study.run(study.use(curved_mesh(2, 4)) + "scale = 1e-3\n" + poisson +
                  "[boundary.xmin]\nvalue = 300\n[boundary.xmax]\npower = 5\n" + tight + method);
    EXPECT_NEAR(summary["inflow/xmin"], -5, 1e-4);
    EXPECT_NEAR(summary["by_boundary/xmax/mean"], 300 + 5 / flow_through_wall, 2e-3);
  }
}

TEST(Curved, DgFollowsTheCurves) {
  Study study;
  const std::string mesh = study.use(curved_mesh(2, 4));
  for (const Processors processors : built_processors)
    EXPECT_LT(
        study.run(mesh + across_wall + dg_order_3, {.resources = {.processors = processors}})["error/l2"],
        2e-4);
  EXPECT_GT(study.run(mesh + "curved = false\n" + across_wall + dg_order_3)["error/l2"], 1e-2);
}

TEST(Curved, ACellThatIsInsideOutIsNamed) {
  SampleMesh mesh{2, {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}, {{2, {0, 1, 2}, {"all"}}}};
  mesh.raise().points[3] = {0.5, 0.6, 0};
  Study study;
  const std::string rest = poisson + "[boundary.'*']\nvalue = 0\n";
  for (const std::string& text : {rest + order_2, rest + dg_order_3, "refine = 1\n" + rest})
    EXPECT_TRUE(
        study.refuses(study.use(mesh) + text, {"triangle 1 at", "inside out", "mesh.curved = false"}));
  EXPECT_EQ(study.run(study.use(mesh) + "curved = false\n" + rest + order_2)["mesh/volume"], 0.5);
  mesh.points[3] = {0.5, 0.26, 0};
  const Summary at_a_node = study.run(study.use(mesh) + rest + order_2);
  EXPECT_NEAR(at_a_node["mesh/volume"], 0.5 - 0.26 * 2 / 3, 1e-12);
  EXPECT_TRUE(at_a_node.warned("folded_cell"));
}

TEST(Curved, ARestartKeepsTheCellsOfItsCheckpoint) {
  Study study;
  const std::string mesh = study.use(curved_mesh(2, 2));
  const auto until = [&](double end) {
    return across_wall + fmt::format("[time]\nstep = 0.1\nend = {}\n", end);
  };
  for (const std::string& method : {order_2, dg_order_3}) {
    for (const std::string cells : {"", "curved = false\n"}) {
      const double expected = study.run(mesh + cells + until(0.5) + method)["solution/mean"];
      study.run(mesh + cells + until(0.2) + method);
      EXPECT_NEAR(study.run(mesh + until(0.5) + method, {.restart = study.output()})["solution/mean"],
                  expected, 1e-11);
    }
  }
}

}  // namespace
}  // namespace weft::cases
