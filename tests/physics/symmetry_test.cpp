#include <cmath>
#include <numbers>

#include "support/cases.hpp"

namespace weft::cases {
namespace {

std::string periodic_along(char axis, double jump = 0) {
  return fmt::format("[periodic.{0}]\nfrom = '{0}min'\nto = '{0}max'\njump = {1}\n", axis, jump);
}

TEST(Periodic, AThinCellGivesItsTensorInThreeDirectionsAtOnce) {
  SampleMesh mesh = mixed_mesh(3, 2);  // Opposite sides are distorted differently.
  mesh.move([](const Point& point) { return Point{point[0], point[1], 0.01 * point[2]}; });
  for (const std::string& method : {std::string(), order_2}) {
    Study study;
    const Summary summary =
        study.run(study.use(mesh) + poisson + "diffusivity = [[3, 1, 0.5], [1, 2, 0], [0.5, 0, 1]]\n" +
                  periodic_along('x', 2) + periodic_along('y') + periodic_along('z') + method);
    EXPECT_NEAR(summary["inflow/xmax"], 0.06, 1e-5);
    EXPECT_NEAR(summary["inflow/ymin"], -0.02, 1e-5);
    EXPECT_NEAR(summary["inflow/zmax"], 1, 1e-4);
    EXPECT_EQ(summary.warnings(), Codes{});
  }
}

TEST(Periodic, TheRotationOfASectorIsFound) {
  for (const int dimension : {2, 3}) {
    Study study;
    const Summary summary = study.run(study.use(curved_mesh(dimension, 4)) + poisson +
                                      periodic_along('y', 1) + order_2 + no_fields);
    EXPECT_NEAR(summary["inflow/ymax"], std::numbers::ln2 / (std::numbers::pi / 2), 2e-4);
  }
}

TEST(Periodic, AWaveGoesRoundAndComesBack) {
  Study study;
  const Summary summary = study.run(
      strip(16) + convection + "diffusivity = 1e-3\nvelocity = [1, 0]\n" + periodic_along('x') + order_2 +
      "[time]\nend = 1\nstep = 0.005\nscheme = 'crank-nicolson'\ninitial = '300 + sin(2*pi*x)'\n" +
      no_fields + "exact = '300 + exp(-4e-3*pi^2*t) * sin(2*pi*(x - t))'\n");
  EXPECT_LT(summary["error/max"], 0.005);
  EXPECT_NEAR(summary["solution/mean"], 300, 1e-4);
}

TEST(Periodic, TheRestOfTheBoundaryLeavesItOut) {
  Study study;
  const Summary summary =
      study.run(box(4, "quad") + poisson + "source = 8\n[boundary.'*']\nvalue = 0\n" + periodic_along('x'));
  EXPECT_NEAR(summary["solution/max"], 1, 1e-7);
}

TEST(Periodic, MistakesAreNamed) {
  Study study;
  EXPECT_TRUE(
      study.refuses(strip(4) + poisson + "[periodic.a]\nfrom = 'xmin'\nto = 'ymax'\n", {"same shape"}));
  EXPECT_TRUE(study.refuses(strip(4) + poisson + unit_drop + periodic_along('x'), {"can have no condition"}));
  EXPECT_TRUE(study.refuses(strip(4) + "axisymmetric = true\n" + poisson + periodic_along('x'),
                            {"only along its axis"}));
}

TEST(Axisymmetry, AHeatedRodIsThatOfTheWholeBody) {
  Study study;
  const Summary summary = study.run(
      study.use(mixed_mesh(2, 4)) + "axisymmetric = true\nscale = 1e-3\n" + poisson + "source = 4e6\n" +
      "[boundary.ymin]\nflux = 0\n[boundary.ymax]\nflux = 0\n[boundary.'*']\nvalue = 300\n" + order_2 +
      tight + "[output]\nexact = '301 - 1e6*x^2'\n");
  EXPECT_LT(summary["error/max"], 1e-4);
  EXPECT_NEAR(summary["mesh/volume"], 1e-9 * std::numbers::pi, 1e-20);
  EXPECT_NEAR(summary["inflow/*"], -4e-3 * std::numbers::pi, 1e-10);
  EXPECT_NEAR(summary["solution/mean"], 300.5, 1e-5);
  EXPECT_NEAR(summary["by_boundary/xmin/mean"], 301, 1e-4);
}

TEST(Axisymmetry, ACylinderCoolsAtTheRateOfItsFirstBesselMode) {
  Study study;
  const Summary summary =
      study.run(strip(32) + "axisymmetric = true\n" + poisson +
                "[boundary.xmax]\nvalue = 0\n[time]\nend = 0.5\ninitial = 1\ntolerance = 1e-5\n" + no_fields);
  constexpr double root = 2.404825558;
  EXPECT_NEAR(summary["solution/mean"], 4 / (root * root) * std::exp(-0.5 * root * root), 1e-4);
  EXPECT_NEAR(summary["balance/imbalance"], 0, 1e-7);
}

TEST(Axisymmetry, PipeFlowHasItsNusseltNumber) {
  Study study;
  const Summary summary = study.run(
      "[mesh]\nbox = { cells = [8, 20], size = [1, 200], element = 'quad' }\naxisymmetric = true\n" +
      convection +
      "velocity = [0, '100 * (1 - x^2)']\n[boundary.ymin]\ninlet = 0\n[boundary.xmax]\nflux = 1\n" + order_2 +
      "[output]\nprobes = [[1, 100], [0, 100]]\n");
  EXPECT_NEAR(summary["bulk/ymax"], 8, 1e-5);
  EXPECT_NEAR(2 / (summary["probes/0"] - 4), 48.0 / 11, 0.02);
  EXPECT_NEAR(summary["probes/0"] - summary["probes/1"], 0.75, 2e-3);
}

TEST(Axisymmetry, MistakesAreNamed) {
  Study study;
  const std::string swept = "axisymmetric = true\n" + poisson + unit_drop;
  EXPECT_TRUE(study.refuses(box(2, "hex") + swept, {"is 3D"}));
  EXPECT_TRUE(
      study.refuses("[mesh]\nbox = { cells = [2, 2], origin = [-0.5, 0] }\n" + swept, {"x is the radius"}));
  EXPECT_TRUE(study.refuses(box(2, "quad") + swept + dg_order_2, {"only continuous elements"}));
  EXPECT_TRUE(study.run(box(2, "quad") + swept).warned("value_on_axis"));
}

TEST(PointSource, ItsPulseIsStoredInFull) {
  for (const std::string& method : {std::string(), order_2}) {
    Study study;
    const Summary summary =
        study.run(study.use(mixed_mesh(3, 2)) + poisson +
                  "[point.a]\nat = [0.3, 0.4, 0.5]\npower = 't > 0.5 && t < 0.501 ? 2000 : 0'\n" +
                  "[time]\nend = 1\ninitial = 300\ntolerance = 1e-2\n" + method + no_fields);
    EXPECT_NEAR(summary["solution/mean"], 302, 1e-6);
    EXPECT_NEAR(summary["balance/sources"], 2, 1e-6);
  }
}

TEST(PointSource, APairDrivesAFloatingBodyAndOneOutsideIsRefused) {
  Study study;
  const std::string start =
      strip(10) + poisson + "[point.in]\nat = [0, 0.05]\npower = 1\n[point.out]\npower = -1\n";
  const Summary summary = study.run(start + "at = [1, 0.05]\n");
  EXPECT_NEAR(summary["solution/max"], 5, 1e-6);
  EXPECT_EQ(summary.warnings(), Codes{});
  EXPECT_TRUE(study.refuses(start + "at = [2, 0]\n", {"[point.out]", "in no cell"}));
}

}  // namespace
}  // namespace weft::cases
