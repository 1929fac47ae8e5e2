#include <cmath>

#include "base/point.hpp"
#include "support/cases.hpp"

namespace weft::cases {
namespace {

/// A section of a Gmsh file with a value for each of so many nodes or elements.
std::string gmsh_view(std::string_view kind, std::string_view name, int step, std::size_t count,
                      const std::function<double(std::size_t)>& value) {
  std::string text = fmt::format("${}\n1\n\"{}\"\n1\n0\n3\n{}\n1\n{}\n", kind, name, step, count);
  for (std::size_t i = 0; i < count; ++i) text += fmt::format("{} {}\n", i + 1, value(i));
  return text + fmt::format("$End{}\n", kind);
}

/// Runs a case, and keeps its results under another name.
void keep_results(Study& study, const std::string& text) {
  study.run(text);
  world().sync();
  if (world().is_root()) std::filesystem::rename(study.output(), study.folder() / "earlier");
  world().sync();
}

const std::string earlier_u = "{ file = 'earlier/solution.xdmf', field = 'u' }";

TEST(FileData, AQuadraticResultIsCarriedExactlyOntoAnotherMesh) {
  for (const char* element : {"tet", "hex", "prism"}) {
    Study study;
    const std::string exact = "'300 + x*x - y*y + x*z'";
    keep_results(study,
                 box(2, element) + poisson + "[boundary.'*']\nvalue = " + exact + "\n" + order_2 + tight);
    const Summary summary =
        study.run(study.use(mixed_mesh(3, 2, 0)) + poisson + "[boundary.'*']\nvalue = " + earlier_u + "\n" +
                  order_2 + tight + "[output]\nexact = " + exact + "\n");
    EXPECT_LT(summary["error/max"], 1e-8) << element;
    EXPECT_EQ(summary.warnings(), Codes{});
  }
}

TEST(FileData, AMeshFileInMillimetresGivesItsOwnCoefficientsWhenRefined) {
  const SampleMesh mesh = mixed_mesh(2, 4);
  Study study;
  const auto conductivity = [&](std::size_t i) { return mesh.elements[i].groups[0] == "left" ? 1 : 1000; };
  study.write("data.msh",
              mesh.gmsh_text() +
                  gmsh_view("ElementData", "k", 0, mesh.elements.size(), [](std::size_t) { return 5; }) +
                  gmsh_view("ElementData", "k", 1, mesh.elements.size(), conductivity) +
                  gmsh_view("NodeData", "heat", 0, mesh.points.size(),
                            [&](std::size_t i) { return 6e6 * mesh.points[i][0]; }));
  const std::string start = "[mesh]\nfile = 'data.msh'\nscale = 1e-3\nrefine = 1\n" + poisson;
  for (const std::string& method : methods) {
    EXPECT_NEAR(study.run(start + "diffusivity = { file = 'data.msh', field = 'k' }\n" + unit_drop +
                          method)["inflow/xmax"],
                1 / 0.5005, 1e-5)
        << method;
    EXPECT_NEAR(study.run(start + "source = { file = 'data.msh', field = 'heat' }\n" + unit_drop +
                          method)["balance/sources"],
                3, 1e-8);
  }
  EXPECT_TRUE(
      study.refuses(start + "source = { file = 'data.msh', field = 'q' }\n", {"no field \"q\"", "heat, k"}));
}

TEST(FileData, AStiffnessOnTheCellsKeepsItsJumpInTheStress) {
  const SampleMesh mesh = mixed_mesh(2, 4);
  Study study;
  study.write("data.msh",
              mesh.gmsh_text() + gmsh_view("ElementData", "E", 0, mesh.elements.size(), [&](std::size_t i) {
                return mesh.elements[i].groups[0] == "left" ? 1e9 : 1e11;
              }));
  const Summary summary = study.run(
      "[mesh]\nfile = 'data.msh'\n[equation]\ntype = 'elasticity'\nplane = 'stress'\npoisson_ratio = "
      "0\nyoung = { file = 'data.msh', field = 'E' }\n"
      "[boundary]\nymin.displacement = [0, 0]\nymax.displacement = [0, 1e-3]\n" +
      no_fields + "probes = [[0.49, 0.3], [0.51, 0.3]]\n");
  EXPECT_NEAR(summary["probes/0/stress/yy"], 1e6, 1);
  EXPECT_NEAR(summary["probes/1/stress/yy"], 1e8, 100);
}

TEST(FileData, TheJumpAtAContactSurvivesAsAnInitialState) {
  Study study;
  const std::string start =
      study.use(mixed_mesh(2, 4)) + poisson + unit_drop + "[contact.middle]\nresistance = 3\n";
  keep_results(study, start);
  const Summary summary = study.run(start + "[time]\nstep = 1e-6\nend = 1e-6\ninitial = " + earlier_u + "\n");
  EXPECT_NEAR(summary["contacts/middle/jump"], -0.75, 1e-6);
}

TEST(FileData, NodesOutsideAreCountedAndTakeTheNearestValue) {
  Study study;
  keep_results(study, box(4, "triangle") + poisson + unit_drop);
  const Summary summary = study.run("[mesh]\nbox = { cells = [30, 2], size = [3, 1], element = 'quad' }\n" +
                                    poisson + "source = " + earlier_u + "\n" + unit_drop);
  EXPECT_NEAR(summary["balance/sources"], 2.5, 1e-6);
  EXPECT_TRUE(mentions(study.result("summary.json"), {"outside_data", "60 of 93 nodes"}));
}

TEST(FileData, AFieldInAnotherUnitOfLengthGetsAWarning) {
  Study study;
  keep_results(study, box(2, "quad") + poisson + unit_drop);
  const std::string small =
      "[mesh]\nbox = { cells = [2, 2], size = [1e-3, 1e-3] }\n" + poisson + "[boundary.'*']\nvalue = ";
  EXPECT_TRUE(study.run(small + earlier_u + "\n").warned("outside_data"));
  EXPECT_EQ(study.run(small + "{ file = 'earlier/solution.xdmf', field = 'u', scale = 1 }\n").warnings(),
            Codes{});
}

TEST(FileData, AHotSpotThatTheCellsMissGetsAWarning) {
  Study study;
  keep_results(study,
               box(40, "quad") + poisson +
                   "[time]\nstep = 1e-12\nend = 1e-12\ninitial = 'abs(x - 0.5) + abs(y - 0.5) < 0.01'\n");
  EXPECT_TRUE(study.run(box(2, "quad") + poisson + "source = " + earlier_u + "\n" + unit_drop)
                  .warned("unresolved_source"));
}

TEST(FileData, TheFluxOfAResultIsAVelocity) {
  Study study;
  keep_results(study, box(3, "tet") + poisson + "diffusivity = 2\n" + unit_drop + tight);
  const std::string start =
      box(4, "hex") + convection + "source = -2\nvelocity = { file = 'earlier/solution.xdmf', field = ";
  EXPECT_LT(study.run(start + "'flux' }\n" + unit_drop + "[output]\nexact = 'x'\n")["error/max"], 1e-7);
  EXPECT_TRUE(study.refuses(start + "'u' }\n" + unit_drop, {"a vector of 2 or 3"}));
}

TEST(FileData, OpenClRefusesAnInterpolatedCoefficient) {
  Study study;
  keep_results(study, box(2, "quad") + poisson + unit_drop);
  EXPECT_TRUE(study.refuses(box(4, "quad") + poisson + "source = " + earlier_u + "\n" + unit_drop,
                            {"source", "--device cpu"},
                            {.resources = {.processors = built_processors[built_processors.size() / 2]}}));
}

}  // namespace
}  // namespace weft::cases
