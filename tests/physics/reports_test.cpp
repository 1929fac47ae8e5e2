#include <cmath>

#include "support/cases.hpp"

namespace weft::cases {
namespace {

TEST(Reports, SidesThatMeetShareTheirCorners) {
  std::string sides;
  for (const char* side : {"xmin", "xmax", "ymin", "ymax", "zmin", "zmax"})
    sides += fmt::format("[boundary.{}]\nvalue = '300 + x - 2*y'\n", side);
  Study study;
  const std::string mixed = study.use(mixed_mesh(3, 2)) + poisson + sides + tight;
  for (const std::string& text :
       {mixed, mixed + order_2,
        box(4, "tet") + poisson + sides + "[solver]\nmethod = 'multigrid'\ntolerance = 1e-12\n"}) {
    const Summary summary = study.run(text);
    EXPECT_NEAR(summary["inflow/xmax"], 1, 1e-8);
    EXPECT_NEAR(summary["inflow/ymin"], 2, 1e-8);
    EXPECT_NEAR(summary["inflow/zmax"], 0, 1e-8);
  }
}

TEST(Reports, FormulasAreMeasuredOverEveryKindOfGroup) {
  Study study;
  const Summary summary = study.run(study.use(mixed_mesh(3, 2)) + poisson +
                                    "[region.right]\ndiffusivity = 3\n[region.left]\ndiffusivity = 1\n" +
                                    unit_drop + tight + R"toml(
[report]
whole = { integral = "dx(u)^2 * y" }
left = { mean = "u", over = "left" }
wall = { integral = "dx(u)", over = "ymin" }
inner = { mean = "dx(u)", over = "middle" }
steepest = { max = "dx(u)" }
lowest = { min = "u + z", over = "right" }
highest = { max = "u + y", over = "zmax" }
)toml");
  for (const auto& [name, value] : {std::pair{"whole", 0.625},
                                    {"left", 0.375},
                                    {"wall", 1},
                                    {"inner", 1},
                                    {"steepest", 1.5},
                                    {"lowest", 0.75},
                                    {"highest", 2}})
    EXPECT_NEAR(summary[std::string("reports/") + name], value, 1e-6) << name;
}

TEST(Reports, TheFlowThroughAnInnerSurfaceBalancesExactly) {
  Study study;
  const Summary summary =
      study.run(study.use(mixed_mesh(3, 2)) + poisson +
                "[region.left]\nsource = '8*y'\n[boundary.xmax]\nvalue = 0\n[boundary.middle]\n");
  EXPECT_NEAR(summary["through/middle"], 2, 1e-6);
}

TEST(Reports, AChannelHasItsBulkValueAlongTheWay) {
  Study study;
  const Summary summary =
      study.run(study.use(mixed_mesh(2, 8, 0)) + convection +
                "diffusivity = 1e-3\ncapacity = 4\nvelocity = ['6*y*(1 - y)', 0]\n" +
                "source = '24*y*(1 - y)'\n[boundary.xmin]\ninlet = 300\n[boundary.middle]\n" + order_2);
  EXPECT_NEAR(summary["bulk/middle"], 300.5, 2e-3);
  EXPECT_NEAR(summary["advected/middle"], 4 * 300.5, 1e-2);
  EXPECT_NEAR(summary["advected/xmax"], -4 * 301, 1e-5);
}

TEST(Reports, TheHistoryHasEveryStepAndKeepsNamesAsText) {
  Study study;
  const std::string start =
      box(4, "quad") + poisson +
      "source = 1\n[boundary.'*']\nvalue = 't + 2*x'\n[report.'=1+1, \"a\"']\nmean = 'u'\nover = 'xmax'\n";
  const std::string time = "[time]\nstep = 0.25\ninitial = '2*x'\nend = ";
  study.run(start + time + "0.5\n");
  study.run(start + "[report.new]\nmax = 't'\n" + time + "1\n", {.restart = study.output()});
  const std::string text = study.result("history.csv");
  EXPECT_EQ(text.substr(0, text.find('\n')), "t,\"'=1+1, \"\"a\"\"\",new,inflow(*),mean(u)");
  EXPECT_TRUE(mentions(text, {"\n0,", "\n0.5,", "nan"}));
  const std::vector<double> last = rows_of(text).back();
  ASSERT_EQ(last.size(), 5);
  for (int k = 0; const double expected : {1, 3, 1, 0, 2}) EXPECT_NEAR(last[k++], expected, 1e-6);
}

TEST(Reports, ALineHasUAndItsFlux) {
  for (const std::string& method : methods) {
    Study study;
    study.run(box(4, "triangle") + poisson + "diffusivity = 3\n" + unit_drop +
              "[line.cut]\nfrom = [0.25, 0]\nto = [1.25, 0]\npoints = 5\n" + method);
    const std::string text = study.result("line-cut.csv");
    const std::vector<double> row = rows_of(text)[1];
    EXPECT_NEAR(row[0], 0.25, 1e-12);
    EXPECT_NEAR(row[4], 0.5, 1e-6);
    EXPECT_TRUE(method == dg_order_2 || std::abs(row[5] + 3) < 1e-5);
    EXPECT_TRUE(mentions(text, {"1,1.25,0,0,nan"}));
  }
}

TEST(Reports, ARerunRemovesOnlyItsOwnTables) {
  Study study;
  const std::string start = box(2, "quad") + poisson + unit_drop;
  study.run(start + "[line.'a b']\nfrom = [0, 0]\nto = [1, 1]\n");
  study.write("results/line-mine.csv", "kept");
  study.run(start);
  EXPECT_FALSE(study.results().contains("line-a b.csv"));
  EXPECT_EQ(study.result("line-mine.csv"), "kept");
  study.write("results/history.csv", "t,power\n");
  study.write("results/lines.png", "kept");
  study.run(start);
  study.run(start + "[time]\nend = 1\nstep = 0.5\n");
  EXPECT_EQ(study.result("history.csv"), "t,power\n");
  EXPECT_EQ(study.result("lines.png"), "kept");
}

TEST(Reports, MistakesAreNamed) {
  Study study;
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"[report.a]\nmean = 'u'\nmax = 'u'\n", "needs one of"},
      {"[report.a]\nmean = 'dx(x)'\n", "dx takes only u"},
      {"[report.a]\nmean = 'u'\nover = 'xmas'\n", "Did you mean \"xmax\""},
      {"[report.t]\nmean = 'u'\n", "name of another column"},
      {"[report.'mean(u)']\nmean = 'u'\n", "name of another column"},
      {"[boundary.ymin]\nflux = 'dx(u)'\n", "only in a report"},
      {"[line.'../a']\nfrom = [0, 0]\nto = [1, 1]\n", "no slash"},
      {"[line.a]\nfrom = [5, 0]\nto = [6, 1]\n", "has no point in"}};
  const std::string start = box(2, "quad") + poisson + unit_drop;
  for (const auto& [text, cause] : mistakes) EXPECT_TRUE(study.refuses(start + text, {cause})) << text;
  EXPECT_TRUE(study.run(start + "[report.a]\nmean = 'log(u - 0.5)'\n").warned("invalid_report"));
  EXPECT_TRUE(study.run(start + "[report.a]\nmax = 'log(u - 0.5)'\n").warned("invalid_report"));
}

}  // namespace
}  // namespace weft::cases
