#include <cmath>
#include <numbers>

#include "support/cases.hpp"

namespace weft::cases {
namespace {

const std::string elastic = "[equation]\ntype = 'elasticity'\n";
const std::string steel = elastic + "young = 2e11\npoisson_ratio = 0.25\n";

std::string rollers(int dimension) {
  std::string text;
  for (int d = 0; d < dimension; ++d)
    text += fmt::format("[boundary.{0}min]\ndisplacement = {{ {0} = 0 }}\n", "xyz"[d]);
  return text;
}

std::string probe_at(std::string_view point) { return fmt::format("{}probes = [[{}]]\n", no_fields, point); }

TEST(Elasticity, AllShapesPassThePatchTestInMillimetres) {
  for (const std::string& method : {std::string(), order_2}) {
    Study study;
    const Summary summary =
        study.run(study.use(mixed_mesh(3, 2)) + "scale = 1e-3\n" + steel + "thermal_strain = 1e-3\n" +
                  rollers(3) + "[boundary.xmax]\ntraction = [2e8, 0, 0]\n[boundary.ymax]\npressure = 1e8\n" +
                  method + probe_at("1e-3, 1e-3, 1e-3"));
    EXPECT_NEAR(summary["probes/0/displacement/0"], 2.125e-6, 1e-12);
    EXPECT_NEAR(summary["probes/0/displacement/1"], 0.25e-6, 1e-12);
    EXPECT_NEAR(summary["probes/0/stress/yy"], -1e8, 1e3);
    EXPECT_NEAR(summary["von_mises/min"], std::sqrt(7.0) * 1e8, 1e3);
    EXPECT_NEAR(summary["reactions/xmin/0"], -200, 1e-3);
    EXPECT_NEAR(summary["reactions/ymin/1"], 100, 1e-3);
    EXPECT_EQ(summary.warnings(), Codes{});
  }
}

TEST(Elasticity, APlaneHasItsStrainOrItsStress) {
  for (const auto& [plane, stretch, across] :
       {std::tuple{"stress", 2e-3, 0.0}, {"strain", 0.9375e-3 + 1.25e-3, 0.5e8 - 2e8}}) {
    Study study;
    const Summary summary = study.run(
        fmt::format("{}{}thermal_strain = 1e-3\nplane = '{}'\n{}[boundary.xmax]\ntraction = [2e8, 0]\n{}",
                    study.use(mixed_mesh(2, 4)), steel, plane, rollers(2), probe_at("1, 1")));
    EXPECT_NEAR(summary["probes/0/displacement/0"], stretch, 1e-10);
    EXPECT_NEAR(summary["probes/0/stress/zz"], across, 10);
  }
}

// Lamé's cylinder, with radii 1 and 2, on curved cells and about an axis.
TEST(Elasticity, APipeUnderPressure) {
  Study study;
  const std::string load = "[boundary.xmin]\npressure = 3e6\n" + order_2;
  const Summary plane =
      study.run(study.use(curved_mesh(2, 8)) + steel + load +
                "[boundary.ymin]\ndisplacement = { y = 0 }\n[boundary.ymax]\ndisplacement = { x = 0 }\n" +
                probe_at("1, 0"));
  const Summary swept =
      study.run("[mesh]\nbox = { cells = [16, 2], origin = [1, 0] }\naxisymmetric = true\n" + steel + load +
                "[boundary.ymin]\ndisplacement = { y = 0 }\n[boundary.ymax]\ndisplacement = { y = 0 }\n" +
                probe_at("1, 0.5"));
  const double widening = 1.25 / 2e11 * 1e6 * (0.5 + 4);
  EXPECT_NEAR(plane["probes/0/displacement/0"], widening, 1e-3 * widening);
  EXPECT_NEAR(swept["probes/0/displacement/0"], widening, 1e-4 * widening);
  EXPECT_NEAR(plane["probes/0/stress/yy"], 5e6, 1e5);
  EXPECT_NEAR(swept["probes/0/stress/zz"], 5e6, 2e4);
  EXPECT_NEAR(plane["reactions/ymin/1"], -3e6, 1);
  EXPECT_NEAR(swept["reactions/ymax/1"], 0.5e6 * 3 * std::numbers::pi, 1e3);
}

TEST(Elasticity, EachMaterialKeepsItsOwnStress) {
  for (const double contrast : {3.0, 1e8}) {
    Study study;
    const Summary summary =
        study.run(fmt::format("{}{}[region.right]\nyoung = {}\n{}[boundary.ymax]\ndisplacement = {{ y = 1e-3 "
                              "}}\n{}[output]\nprobes = [[0.499, 0.3, 0.3], [0.501, 0.3, 0.3]]\n",
                              study.use(mixed_mesh(3, 4)), steel, 2e11 / contrast, rollers(3), order_2));
    EXPECT_NEAR(summary["probes/0/stress/yy"], 2e8, 2e3);
    EXPECT_NEAR(summary["probes/1/stress/yy"] * contrast, 2e8, 2e3);
    EXPECT_NEAR(summary["von_mises_by_region/right/max"] * contrast, 2e8, 2e4);
    EXPECT_EQ(summary["mesh/parts"], 1);
    EXPECT_EQ(summary.warnings(), Codes{});
  }
}

TEST(Elasticity, AFreeBodyMayExpandOrBeSqueezedButNotPushed) {
  Study study;
  const std::string body = study.use(mixed_mesh(3, 2)) + steel;
  const Summary warm = study.run(body + "thermal_strain = 1e-3\n" + probe_at("1, 1, 0"));
  for (const auto& [axis, move] : {std::pair{0, 5e-4}, {1, 5e-4}, {2, -5e-4}})
    EXPECT_NEAR(warm[fmt::format("probes/0/displacement/{}", axis)], move, 2e-5);
  EXPECT_LT(warm["von_mises/max"], 1e3);
  EXPECT_EQ(warm.warnings(), Codes{});
  const Summary squeezed = study.run(
      body + "[boundary.xmin]\npressure = 1e6\n[boundary.xmax]\npressure = 1e6\n" + order_2 + no_fields);
  EXPECT_NEAR(squeezed["von_mises/max"], 1e6, 10);
  EXPECT_TRUE(study.refuses(body + "thermal_strain = 1e-3\nbody_force = [0, 0, -1]\n",
                            {"nothing holds", "force of -1 along z"}));
  EXPECT_TRUE(
      study.refuses(body + "[boundary.xmin]\ntraction = [0, -1, 0]\n[boundary.xmax]\ntraction = [0, 1, 0]\n",
                    {"nothing holds", "moment", "about z"}));
  EXPECT_TRUE(
      study.refuses(body + "[boundary.zmin]\ndisplacement = { z = 0 }\n[boundary.xmax]\npressure = 1\n",
                    {"nothing holds", "along x"}));
}

TEST(Elasticity, TiedPartsActAsOne) {
  for (const int dimension : {2, 3}) {
    SampleMesh mesh = mixed_mesh(dimension, 2);
    mesh.add(mixed_mesh(dimension, 4), {1, 0, 0});
    Study study;
    const std::string parts = study.use(mesh) + steel + (dimension == 2 ? "plane = 'stress'\n" : "") +
                              "[boundary.xmin]\ndisplacement = { x = 0 }\n[boundary.xmax2]\npressure = 2e8\n";
    const Summary summary =
        study.run(parts + "[contact.glue]\nbetween = ['right', 'left2']\n" + order_2 + no_fields);
    EXPECT_NEAR(summary["von_mises/min"], 2e8, 1e4);
    EXPECT_NEAR(summary["von_mises/max"], 2e8, 1e4);
    EXPECT_NEAR(summary["reactions/xmin/0"], 2e8, 1e3);
    EXPECT_TRUE(study.refuses(parts, {"nothing holds", "one of 2"}));
  }
}

// Two layers in series along x, which are sheared and stretched by the jump.
TEST(Elasticity, APeriodicCellTakesItsJump) {
  Study study;
  const Summary summary = study.run(study.use(mixed_mesh(2, 4)) + elastic +
                                    "young = 1e9\npoisson_ratio = 0\n[region.right]\nyoung = 3e9\n" +
                                    "[periodic.x]\nfrom = 'xmin'\nto = 'xmax'\njump = [2e-3, "
                                    "4e-3]\n[periodic.y]\nfrom = 'ymin'\nto = 'ymax'\n" +
                                    probe_at("0.2, 0.7"));
  EXPECT_NEAR(summary["probes/0/stress/xx"], 3e6, 10);
  EXPECT_NEAR(summary["probes/0/stress/xy"], 3e6, 10);
  EXPECT_EQ(summary.warnings(), Codes{});
}

TEST(Elasticity, AThinPlateConvergesAndLinearCellsWarn) {
  for (const char* element : {"tet", "hex"}) {
    Study study;
    const std::string plate = fmt::format(
        "[mesh]\nbox = {{ cells = [20, 6, 1], size = [1, 0.3, 1e-3], element = '{}' }}\n{}young = "
        "2e11\npoisson_ratio = 0\n"
        "body_force = [0, 0, -1e3]\n[boundary.xmin]\ndisplacement = [0, 0, 0]\n{}",
        element, elastic, probe_at("1, 0.15, 0"));
    const Summary summary = study.run(plate + order_2);
    EXPECT_NEAR(summary["probes/0/displacement/2"], -7.5e-3, 7.5e-5) << element;
    EXPECT_NEAR(summary["reactions/xmin/2"], 0.3, 1e-4) << element;
    EXPECT_EQ(summary.warnings(), Codes{}) << element;
    EXPECT_EQ(study.run(plate).warnings(), Codes{"locking"}) << element;
  }
}

TEST(Elasticity, ABimetalStripByAFormulaLocksOnlyWithLinearCells) {
  Study study;
  const std::string bimetal = "[mesh]\nbox = { cells = [200, 4], size = [0.1, 1e-3] }\n" + steel +
                              "plane = 'stress'\nthermal_strain = 'y < 5e-4 ? 2e-4 : "
                              "1e-4'\n[boundary.xmin]\ndisplacement = [0, 0]\n" +
                              probe_at("0.1, 5e-4");
  EXPECT_EQ(study.run(bimetal).warnings(), Codes{"locking"});
  const Summary summary = study.run(bimetal + order_2);
  EXPECT_NEAR(summary["probes/0/displacement/1"], 7.5e-4, 1e-5);
  EXPECT_EQ(summary.warnings(), Codes{});
}

TEST(Elasticity, ARubberTubeHasLamesStress) {
  const Summary summary = Study().run(
      "[mesh]\nbox = { cells = [16, 2], size = [10, 5], origin = [10, 0], element = 'quad' }\nscale = "
      "1e-3\naxisymmetric = true\n" +
      elastic +
      "young = 5e6\npoisson_ratio = 0.499\n[boundary]\nxmin.pressure = 1e4\nymin.displacement = { y = 0 "
      "}\nymax.displacement = { y = 0 }\n" +
      order_2 + probe_at("0.01, 0.002"));
  EXPECT_NEAR(summary["probes/0/stress/xx"], -1e4, 200);
  EXPECT_NEAR(summary["probes/0/stress/zz"], 5e4 / 3, 200);
}

TEST(Elasticity, AJumpInsideCellsOrAFalsePressureGetsAWarning) {
  Study study;
  const auto layered = [&](double at) {
    return study.run(fmt::format(
        "{}{}poisson_ratio = 0\nyoung = 'x < {} ? 1e8 : 1e10'\n{}[boundary.xmax]\ntraction = [1e3, 0]\n{}",
        box(10, "quad"), elastic, at, rollers(2), no_fields));
  };
  EXPECT_EQ(layered(0.4).warnings(), Codes{});
  EXPECT_TRUE(layered(0.45).warned("unresolved_stress"));
  const auto sphere = [&](double ratio) {
    return study.run(
        fmt::format("{}axisymmetric = true\n{}young = 5e6\npoisson_ratio = {}\n[boundary]\nxmin.pressure = "
                    "1e3\nymin.displacement = {{ y = 0 }}\n{}{}",
                    study.use(curved_mesh(2, 12)), elastic, ratio, order_2, no_fields));
  };
  EXPECT_EQ(sphere(0.45).warnings(), Codes{});
  EXPECT_EQ(sphere(0.499).warnings(), Codes{"unresolved_stress"});
}

TEST(Elasticity, DoubtfulAnswersCarryAWarning) {
  Study study;
  const std::string block =
      "[boundary.xmin]\ndisplacement = [0, 0]\n[boundary.xmax]\ntraction = [0, 1e3]\n" + no_fields;
  EXPECT_TRUE(study.run(box(16, "quad") + elastic + "young = 1e6\npoisson_ratio = 0.4999\n" + block)
                  .warned("locking"));
  EXPECT_EQ(study.run(box(16, "quad") + elastic + "young = 1e6\npoisson_ratio = 0.3\n" + block).warnings(),
            Codes{});
  EXPECT_EQ(study.run(box(16, "quad") + elastic + "young = 1e4\npoisson_ratio = 0.3\n" + block).warnings(),
            Codes{"large_deformation"});
  EXPECT_TRUE(study.refuses(box(2, "quad") + elastic + "young = 1\npoisson_ratio = 0.5\n" + block,
                            {"poisson_ratio", "not below 0.5"}));
  EXPECT_TRUE(study.refuses(box(2, "quad") + elastic + "poisson_ratio = 0.3\n" + block, {"needs young"}));
  EXPECT_TRUE(study.refuses(box(2, "tet") + steel + block, {"components", "3D"}));
}

}  // namespace
}  // namespace weft::cases
