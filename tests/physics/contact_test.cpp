#include <cmath>
#include <numbers>

#include "base/point.hpp"
#include "support/cases.hpp"

namespace weft::cases {
namespace {

/// Two unit blocks side by side, which were meshed apart.
SampleMesh loose_blocks(int dimension, const Point& shift = {1, 0, 0}) {
  SampleMesh mesh = mixed_mesh(dimension, 2);
  mesh.add(mixed_mesh(dimension, dimension == 2 ? 6 : 4), shift);
  return mesh;
}

const std::string glued_ends = "[boundary.xmin]\nvalue = 400\n[boundary.xmax]\nvalue = 300\n";
const std::string loose_ends = "[boundary.xmin]\nvalue = 400\n[boundary.xmax2]\nvalue = 300\n";
const std::string loose_tie = "[contact.joint]\nbetween = ['right', 'left2']\nresistance = 0\n";

TEST(Contact, AWallHasItsResistancesInSeries) {
  for (const int dimension : {2, 3}) {
    for (const std::string& method : {std::string(), order_2}) {
      for (const double resistance : {0.0, 1e-9, 0.02, 1e5}) {
        SCOPED_TRACE(fmt::format("{}D, {} {}", dimension, resistance, method));
        Study study;
        const Summary summary =
            study.run(study.use(mixed_mesh(dimension, 2)) + poisson + "diffusivity = 'x < 0.5 ? 1000 : 2'\n" +
                      glued_ends + fmt::format("[contact.middle]\nresistance = {}\n", resistance) + method +
                      tight + no_fields);
        const double flow = 100 / (0.5 / 1000 + resistance + 0.5 / 2);
        EXPECT_NEAR(summary["contacts/middle/flow"], flow, 1e-7 * flow);
        EXPECT_NEAR(summary["inflow/xmax"], -flow, 1e-7 * flow);
        EXPECT_NEAR(summary["contacts/middle/jump"], resistance * flow, 1e-6);
        EXPECT_NEAR(summary["by_boundary/middle.first/mean"] - summary["by_boundary/middle.second/mean"],
                    resistance * flow, 1e-6);
        EXPECT_NEAR(summary["mesh/boundaries/middle"], 1, 1e-12);
        EXPECT_EQ(summary["mesh/parts"], 1);
      }
    }
  }
}

TEST(Contact, ATiePassesThePatchTestAcrossAGapInMillimetres) {
  for (const int dimension : {2, 3}) {
    for (const std::string& method : {std::string(), order_2}) {
      Study study;
      const std::string exact = "'300 + 2e4*y + 1e4*(x < 1.005e-3 ? x : x - 1e-5)'";
      const Summary summary =
          study.run(fmt::format("{}scale = 1e-3\n{}[boundary.'*']\nvalue = {}\n{}{}{}{}exact = {}\n",
                                study.use(loose_blocks(dimension, {1.01, 0, 0})), poisson, exact, loose_tie,
                                method, tight, no_fields, exact));
      EXPECT_LT(summary["error/max"], 1e-4) << dimension << method;
      EXPECT_NEAR(summary["contacts/joint/area"], dimension == 2 ? 1e-3 : 1e-6, 1e-11);
      EXPECT_EQ(summary.warnings(), Codes{});
    }
  }
}

TEST(Contact, OneThatInsulatesJoinsNoBodies) {
  for (const std::string& method : {std::string(), order_2}) {
    Study study;
    const std::string start =
        study.use(mixed_mesh(2, 4)) + poisson + method + "[contact.middle]\nconductance = 0\n";
    const Summary summary = study.run(start + glued_ends);
    EXPECT_NEAR(summary["contacts/middle/jump"], 100, 1e-6);
    EXPECT_EQ(summary["contacts/middle/flow"], 0);
    EXPECT_EQ(summary.warnings(), Codes{});
    EXPECT_TRUE(study.refuses(start + "[boundary.xmin]\nflux = 1\n[boundary.xmax]\nvalue = 0\n",
                              {"no steady state"}));
  }
}

TEST(Periodic, AFlowThatTheJumpDrivesIsNoImbalance) {
  Study study;
  const Summary summary =
      study.run(box(8, "triangle") + poisson +
                "[periodic.x]\nfrom = 'xmin'\nto = 'xmax'\njump = 1\n[boundary.ymin]\nvalue = 'x'\n");
  EXPECT_NEAR(summary["inflow/xmax"], 1, 1e-6);
  EXPECT_NEAR(summary["balance/imbalance"], 0, 1e-6);
  EXPECT_EQ(summary.warnings(), Codes{});
}

TEST(Contact, AConductanceMayDependOnU) {
  Study study;
  // The mean of the two sides is 350 by symmetry.
  const Summary summary =
      study.run(study.use(loose_blocks(2)) + poisson + loose_ends +
                "[contact.joint]\nbetween = ['xmin2', 'xmax']\nconductance = 'u / 700'\n");
  EXPECT_NEAR(summary["contacts/joint/flow"], -25, 1e-5);
  EXPECT_NEAR(summary["contacts/joint/jump"], -50, 1e-5);
}

TEST(Contact, ATieFollowsADiffusivityThatDependsOnU) {
  Study study;
  const Summary summary = study.run(study.use(loose_blocks(2)) + poisson + "diffusivity = 'u / 100'\n" +
                                    loose_ends + loose_tie + order_2);
  EXPECT_NEAR(summary["contacts/joint/flow"], 175, 0.01);  // by Kirchhoff's transform
  EXPECT_NEAR(summary["contacts/joint/flow"], summary["inflow/xmin"], 1e-5);
}

TEST(Contact, AFlowCrossesATie) {
  for (const char* capacity : {"1", "'1 + (u - 300) / 100'"}) {
    Study study;
    const Summary summary =
        study.run(study.use(loose_blocks(2)) + convection +
                  "diffusivity = 1e-3\nvelocity = [1, 0]\ncapacity = " + capacity +
                  "\n[region.left]\npower = 50\n[boundary.xmin]\ninlet = 300\n" + loose_tie);
    EXPECT_NEAR(summary["bulk/xmax2"], capacity[0] == '1' ? 350 : 200 + 100 * std::numbers::sqrt2, 0.3);
    EXPECT_NEAR(summary.sum("advected"), summary["balance/advected"], 0.5);
  }
}

TEST(Contact, TwoGoodConductorsRelaxAsALumpedPairAndRestart) {
  Study study;
  const auto text = [&](double end) {
    return fmt::format(
        "{}{}diffusivity = 1e7\n[contact.joint]\nbetween = ['left', 'right']\nresistance = 4\n"
        "[time]\nstep = 0.02\nend = {}\ninitial = 'x < 0.5 ? 400 : 300'\n",
        study.use(mixed_mesh(2, 4)), poisson, end);
  };
  study.run(text(0.5));
  const Summary summary = study.run(text(1), {.resources = {.threads = 2}, .restart = study.output()});
  EXPECT_NEAR(summary["contacts/joint/jump"], 100 * std::exp(-1), 0.02);
  EXPECT_NEAR(summary["solution/mean"], 350, 1e-5);
  EXPECT_EQ(rows_of(study.result("history.csv")).size(), 51);
}

/// The part above y = 0.5 is the region "bridge", in which "middle" goes on as "above".
SampleMesh bridged_blocks(int dimension) {
  SampleMesh mesh = mixed_mesh(dimension, 4, 0);
  for (SampleElement& element : mesh.elements) {
    if (std::ranges::any_of(element.vertices, [&](int vertex) { return mesh.points[vertex][1] < 0.5; }))
      continue;
    if (element.groups[0] == "left" || element.groups[0] == "right") element.groups = {"bridge"};
    if (element.groups[0] == "middle") element.groups = {"above"};
  }
  return mesh;
}

TEST(Contact, AnInsulatorAtItsRimDoesNotWeldIt) {
  for (const int dimension : {2, 3}) {
    for (const std::string& method : {std::string(), order_2}) {
      for (const char* between : {"", "between = ['left', 'right']\n"}) {
        Study study;
        const Summary summary =
            study.run(study.use(bridged_blocks(dimension)) + poisson +
                      "diffusivity = 400\n[region.bridge]\ndiffusivity = 1e-4\n" + glued_ends +
                      "[contact.middle]\nresistance = 0.1\n" + between + method + no_fields);
        EXPECT_NEAR(summary["inflow/xmin"], 50 / 0.1025, 0.2) << dimension << method << between;
      }
    }
  }
}

TEST(Contact, AFlowAlongItCrossesItsRimUndisturbed) {
  for (const int dimension : {2, 3}) {
    Study study;
    const std::string exact = "'y < 0.5 ? y : 5*y - 2'";
    const Summary summary =
        study.run(study.use(bridged_blocks(dimension)) + poisson +
                  "diffusivity = 5\n[region.bridge]\ndiffusivity = 1\n[boundary.ymin]\nvalue = "
                  "0\n[boundary.ymax]\nvalue = 3\n[contact.middle]\nresistance = 7\n" +
                  tight + no_fields + "exact = " + exact + "\n");
    EXPECT_LT(summary["error/max"], 1e-7) << dimension;
  }
}

TEST(Contact, AVertexStaysWholeWhereACrackEnds) {
  SampleMesh mesh = mixed_mesh(2, 4, 0);
  for (SampleElement& element : mesh.elements) {
    if (element.groups[0] == "middle" &&
        mesh.points[element.vertices[0]][1] + mesh.points[element.vertices[1]][1] > 1)
      element.groups = {"above"};
  }
  Study study;
  const std::string start = study.use(mesh) + poisson + glued_ends + "[contact.middle]\nconductance = 0\n";
  const Summary crack = study.run(start);
  EXPECT_EQ(crack["mesh/vertices"], 25 + 2);
  EXPECT_LT(crack["inflow/xmin"], 80);
  const Summary measured = study.run(start + "[boundary.above]\n");
  EXPECT_EQ(measured["mesh/vertices"], 25 + 5);
  EXPECT_NEAR(measured["through/above"], measured["inflow/xmin"], 1e-6);
}

TEST(Contact, ThinSheetsAreNotJoinedBackToBack) {
  for (const int dimension : {2, 3}) {
    SampleMesh mesh = loose_blocks(dimension);
    mesh.move([](const Point& point) { return Point{1e-3 * point[0], point[1], point[2]}; });
    for (const char* name : {"right", "right2"})
      mesh.rename(name, name == std::string("right") ? "left" : "left2");
    Study study;
    const Summary summary = study.run(study.use(mesh) + poisson + loose_ends +
                                      "[contact.joint]\nbetween = ['left', 'left2']\nresistance = 0.998\n");
    EXPECT_NEAR(summary["contacts/joint/area"], 1, 1e-9);
    EXPECT_NEAR(summary["inflow/xmin"], 100, 1e-3);
  }
}

TEST(Contact, WarnsThatItBridgesARecess) {
  SampleMesh mesh = mixed_mesh(2, 2, 0);
  SampleMesh other = mixed_mesh(2, 4, 0);
  other.move([](const Point& point) { return Point{point[0] + (point[1] > 0.6 ? 0.01 : 0), point[1], 0}; });
  mesh.add(other, {1, 0, 0});
  Study study;
  const std::string text = study.use(mesh) + poisson + loose_ends + loose_tie;
  EXPECT_TRUE(study.run(text).warned("partial_contact"));
  EXPECT_FALSE(study.run(text + "gap = 0.02\n").warned("partial_contact"));
}

TEST(Contact, ACurvedOneKeepsItsShape) {
  Study study;
  const Summary summary = study.run(study.use(curved_mesh(2, 4)) + poisson + glued_ends +
                                    "[contact.middle]\nresistance = 3\n" + order_2);
  EXPECT_NEAR(summary["contacts/middle/area"], 0.75 * std::numbers::pi, 1e-3);
  EXPECT_NEAR(summary["inflow/xmin"], 50 * std::numbers::pi / (std::numbers::ln2 + 3 / 1.5), 0.03);
}

TEST(Contact, AConditionActsOnlyOnTheExposedPart) {
  SampleMesh small = mixed_mesh(2, 2);
  small.move([](const Point& point) { return 0.5 * point; });
  SampleMesh mesh = mixed_mesh(2, 4, 0);
  mesh.add(small, {1, 0.25, 0});
  Study study;
  const Summary summary = study.run(
      study.use(mesh) + poisson +
      "diffusivity = 1e6\n[region.right2]\npower = 1\n[boundary.xmax]\ntransfer = 1\nambient = 0\n" +
      loose_tie);
  EXPECT_NEAR(summary["solution/mean"], 2, 1e-4);
  EXPECT_EQ(summary.warnings(), Codes{});
}

TEST(Contact, WarnsOfWhatItLeavesOut) {
  Study study;
  const std::string ends = poisson + loose_ends;
  const Summary offset = study.run(study.use(loose_blocks(2, {1, 0.8, 0})) + ends + loose_tie);
  EXPECT_NEAR(offset["contacts/joint/area"], 0.2, 1e-12);
  EXPECT_TRUE(offset.warned("partial_contact"));
  EXPECT_TRUE(study.run(study.use(loose_blocks(2)) + ends).warned("separate_bodies"));
  const std::string apart = study.use(loose_blocks(2, {1.3, 0, 0})) + ends + loose_tie;
  EXPECT_TRUE(study.refuses(apart, {"no face of \"right\"", "set gap"}));
  EXPECT_NEAR(study.run(apart + "gap = 0.31\n")["inflow/xmin"], 50, 1e-5);
}

TEST(Contact, MistakesAreNamed) {
  Study study;
  const std::string start = study.use(mixed_mesh(2, 2)) + poisson + glued_ends;
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"[contact.middle]\n", "needs a resistance or a conductance"},
      {"[contact.middle]\nresistance = -1\n", "must not be negative"},
      {"[contact.middle]\nresistance = 'y - 0.5'\n", "is negative"},
      {"[contact.ymin]\nresistance = 1\n", "no inner surface"},
      {"[contact.midle]\nresistance = 1\n", "Did you mean \"middle\""},
      {"[contact.a]\nbetween = ['left', 'rigth']\nresistance = 1\n", "Did you mean \"right\""},
      {"[contact.middle]\nresistance = 1\n[contact.a]\nbetween = ['left', 'right']\nresistance = 1\n",
       "is in both"},
      {"[contact.middle]\nresistance = 1\n" + dg_order_2, "only continuous elements"},
      {"[boundary.ymin]\n", "has no condition"}};
  for (const auto& [text, cause] : mistakes) EXPECT_TRUE(study.refuses(start + text, {cause})) << text;
}

TEST(Contact, TheMatrixHasTheSameBitsOnAnyLayout) {
  Study study;
  const std::string text = study.use(loose_blocks(3)) + poisson + loose_ends + loose_tie +
                           "[contact.middle]\nresistance = 0.01\n[periodic.y]\nfrom = 'ymin2'\nto = "
                           "'ymax2'\njump = 1\n[output]\nmatrix = true\n";
  study.run_alone(text);
  const std::string alone = study.result("matrix.mtx") + study.result("rhs.mtx");
  study.run(text, {.resources = {.threads = 2}});
  EXPECT_TRUE(study.result("matrix.mtx") + study.result("rhs.mtx") == alone);
}

TEST(Contact, OpenClAssemblesTheCellsBesideIt) {
  Study study;
  const std::string text = study.use(loose_blocks(2)) + "axisymmetric = true\n" + poisson +
                           "[boundary.xmin]\npower = 1\n[boundary.xmax2]\nvalue = 0\n" + loose_tie;
  const double expected = study.run(text)["solution/max"];
  for (const Processors processors : built_processors)
    EXPECT_NEAR(study.run(text, {.resources = {.processors = processors}})["solution/max"], expected, 1e-7);
}

}  // namespace
}  // namespace weft::cases
