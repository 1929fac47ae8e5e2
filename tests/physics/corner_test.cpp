#include <cmath>
#include <numbers>

#include "partition/tiles.hpp"
#include "support/cases.hpp"

// Cases at the edges of what the engine's shortcuts assume.
namespace weft::cases {
namespace {

TEST(Corners, RegionsMayComeInAnyOrderOfNumber) {
  const std::string mesh = R"($MeshFormat
2.2 0 8
$EndMeshFormat
$Nodes
4
1 0 0 0
2 1 0 0
3 1 1 0
4 0 3 0
$EndNodes
$Elements
2
1 2 2 9 1 1 2 3
2 2 2 4 2 1 3 4
$EndElements
)";
  Study study;
  study.write("two.msh", mesh);
  for (const Processors processors : built_processors) {
    const Summary summary = study.run("[mesh]\nfile = 'two.msh'\nrefine = 1\n" + poisson +
                                          "[region.9]\nsource = 2\n[boundary.'*']\nvalue = 0\n",
                                      {.resources = {.threads = 2, .processors = processors}});
    EXPECT_DOUBLE_EQ(summary["mesh/regions/9"], 0.5);
    EXPECT_DOUBLE_EQ(summary["mesh/regions/4"], 1.5);
    EXPECT_NEAR(summary["inflow/*"], -1, 1e-9);
  }
}

SampleMesh fan(int spokes) {
  SampleMesh mesh{2, {{0, 0, 0}}, {}};
  for (int i = 0; i < spokes; ++i) {
    const double angle = 2 * std::numbers::pi * i / spokes;
    mesh.points.push_back({std::cos(angle), std::sin(angle), 0});
    mesh.elements.push_back({2, {0, 1 + i, 1 + (i + 1) % spokes}, {"disc"}});
  }
  return mesh;
}

TEST(Corners, AVertexMayFillAWholeTile) {
  const std::string rest =
      convection +
      "velocity = [1, 0]\nsource = 1\n[boundary.'*']\nvalue = '2 + x'\n[output]\nprobes = [[0, 0]]\n";
  Study study;
  EXPECT_NEAR(study.run(study.use(fan(tile_capacity - 1)) + rest)["probes/0"], 2, 1e-6);
  EXPECT_TRUE(study.refuses(study.use(fan(tile_capacity)) + rest, {"32640 neighbours"}));
}

TEST(Corners, StepsThatChangeLessThanTheToleranceStillAddUp) {
  const Summary summary =
      Study().run(box(4, "quad") + poisson +
                  "capacity = 1e6\nsource = 1e3\n[time]\nstep = 1e-3\nend = 1e-2\ninitial = 293\n");
  EXPECT_NEAR(summary["solution/mean"] - 293, 1e-5, 1e-8);
}

TEST(Corners, ASolutionMayDecayToNothing) {
  const Summary summary =
      Study().run(box(3, "quad") + poisson +
                  "[boundary.'*']\nvalue = 0\n[output]\nfields = false\n"
                  "[time]\nstep = 1e6\nend = 6e7\ninitial = 1\nscheme = 'backward-euler'\n");
  EXPECT_LT(std::abs(summary["solution/max"]), 1e-280);
}

TEST(Corners, ValuesMayBeHugeOrTiny) {
  for (const double value : {1e-200, 1e200}) {
    const Summary summary =
        Study().run(box(4, "quad") + poisson +
                    fmt::format("[boundary.xmin]\nvalue = 0\n[boundary.xmax]\nvalue = {}\n", value));
    EXPECT_NEAR(summary["solution/mean"] / value, 0.5, 1e-7);
  }
}

TEST(Corners, OneRankFailsWhileAllHoldAFactorisation) {
  EXPECT_TRUE(Study().refuses(box(8, "tet") + poisson +
                                  "diffusivity = 't > 0.5 && x + y + z > 2.7 ? -1 : 1'\n" + unit_drop +
                                  "[time]\nstep = 0.4\nend = 0.8\n[solver]\nmethod = 'direct'\n",
                              {"diffusivity is negative", "t = 0.8"}));
}

TEST(Corners, AFaceInTwoBoundariesCountsForBoth) {
  const Summary summary = Study().run(box(4, "quad") + poisson +
                                      "[boundary.xmin]\nvalue = 0\n[boundary.xmax]\nflux = '2*x'\n"
                                      "[boundary.half]\nwhere = 'x > 0.99 && y < 0.51'\nflux = '2 * x'\n");
  EXPECT_NEAR(summary["inflow/xmax"], 2, 1e-12);
  EXPECT_NEAR(summary["inflow/half"], 1, 1e-12);
}

TEST(Corners, AProbeBesideAThinPlateIsOutside) {
  EXPECT_TRUE(Study().refuses("[mesh]\nbox = { cells = [4, 4, 1], size = [1, 1, 1e-3] }\n" + poisson +
                                  unit_drop + "[output]\nprobes = [[0.3, 0.3, 3e-3]]\n",
                              {"probe"}));
}

TEST(Corners, StrongConvectionConvergesWithTheDefaultSolver) {
  const Summary summary = Study().run(box(60, "triangle") + convection +
                                      "diffusivity = 1e-7\nvelocity = ['y', '-x']\n"
                                      "[boundary.xmin]\nvalue = 'y'\n[boundary.ymax]\nvalue = 'sqrt(x^2 + "
                                      "1)'\n[output]\nprobes = [[0.6, 0]]\n");
  EXPECT_NEAR(summary["probes/0"], 0.6, 2e-3);
  EXPECT_LT(summary["solver/iterations"], 100);
}

TEST(Corners, AVelocityFileMayHaveUnusedVertices) {
  Study study;
  study.write("flow.xdmf", R"(<Xdmf Version="3.0"><Domain><Grid>
<Geometry GeometryType="XY"><DataItem Dimensions="5 2">9 9  0 0  1 0  1 1  0 1</DataItem></Geometry>
<Topology TopologyType="Quadrilateral"><DataItem Dimensions="1 4" DataType="Int">1 2 3 4</DataItem></Topology>
<Attribute Name="velocity" Center="Node"><DataItem Dimensions="5 2">7 7  2 0  2 0  2 0  2 0</DataItem></Attribute>
</Grid></Domain></Xdmf>)");
  const Summary summary =
      study.run("[mesh]\nfile = 'flow.xdmf'\n" + convection +
                "velocity = { file = 'flow.xdmf' }\nsource = 2\n"
                "[boundary.in]\nwhere = 'x < 0.1'\nvalue = 0\n[boundary.out]\nwhere = 'x > 0.9'\nflux = 1\n");
  EXPECT_NEAR(summary["solution/max"], 1, 1e-7);  // u = x
}

TEST(Corners, SomeoneElsesFileWithTheNameOfAResultIsKept) {
  Study study;
  agree(world(), [&] { std::filesystem::create_directories(study.output()); });
  study.write("results/probes.csv", "measured");
  EXPECT_TRUE(study.refuses(box(2, "quad") + poisson + unit_drop, {"probes.csv", "not written by Weft"}));
  EXPECT_EQ(study.result("probes.csv"), "measured");
}

// What enters a cell of the layer leaves the same cell, and a single cell has no neighbour to hold its mean.
TEST(Corners, ALayerOfDiscontinuousCellsMayHaveOnlyFluxes) {
  Study study;
  for (const char* cells :
       {"[1, 1], element = 'quad'", "[3, 1], element = 'quad'", "[1, 1, 1], element = 'hex'"}) {
    for (const int order : {1, 2, 3}) {
      const std::string text = fmt::format(
          "[mesh]\nbox = {{ cells = {} }}\n{}diffusivity = 4\n"
          "[discretization]\nmethod = 'dg'\norder = {}\n[boundary.ymin]\nflux = 2\n[boundary.ymax]\nflux = ",
          cells, poisson, order);
      const Summary summary = study.run(text + "-2");
      EXPECT_NEAR(summary["by_boundary/ymin/mean"], 0.25, 1e-9) << text;
      // In a layer all means are equal, so the solver has no spread to judge by, and may warn of rounding.
      EXPECT_TRUE(summary.warnings().empty() || summary["mesh/cells"] > 1) << text;
      EXPECT_TRUE(study.refuses(text + "-1", {"a net 1 enters"})) << text;
    }
  }
}

}  // namespace
}  // namespace weft::cases
