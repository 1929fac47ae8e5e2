#include <numbers>

#include <cmath>

#include "support/cases.hpp"

namespace weft::cases {
namespace {

/// Three quarters of the square from -1 to 1.
SampleMesh l_shape() {
  SampleMesh mesh{2, {}, {}};
  for (int j = 0; j < 5; ++j) {
    for (int i = 0; i < 5; ++i) mesh.points.push_back({i / 2.0 - 1, j / 2.0 - 1, 0});
  }
  for (int corner = 0; corner < 19; ++corner) {
    if (corner % 5 == 4 || (corner % 5 < 2 && corner / 5 < 2)) continue;
    mesh.elements.push_back({2, {corner, corner + 1, corner + 6}, {"sheet"}});
    mesh.elements.push_back({2, {corner, corner + 6, corner + 5}, {"sheet"}});
  }
  return mesh;
}

std::string known_as(const std::string& u) {
  return fmt::format("[boundary.'*']\nvalue = '{0}'\n{1}exact = '{0}'\n", u, no_fields);
}
std::string at_order(int order) { return fmt::format("[discretization]\norder = {}\n", order); }
std::string adapt(double tolerance) { return fmt::format("[adapt]\ntolerance = {}\n", tolerance); }
std::string goal(const std::string& report, double tolerance) {
  return fmt::format("[report.goal]\n{}\n{}goal = 'goal'\n", report, adapt(tolerance));
}

const std::string at_corner = known_as("(x^2 + y^2)^(1/3) * cos(2/3 * atan2(y - x, x + y))");

int rounds_of(const Summary& summary) {
  int rounds = 0;
  while (summary.sum(fmt::format("adapt/{}", rounds)) != 0) ++rounds;
  return rounds;
}

/// The estimate over the true error, on the last mesh.
double in_energy(const Summary& summary) {
  return summary["estimate"] * summary[fmt::format("adapt/{}/value", rounds_of(summary) - 1)] /
         summary["error/h1"];
}
double in_goal(const Summary& summary, double exact) {
  return summary["estimate"] * std::abs(exact / (summary["reports/goal"] - exact));
}

void expect_within_two(const char* name, int order, double effectivity) {
  EXPECT_GT(effectivity, 0.5) << name << " at order " << order;
  EXPECT_LT(effectivity, 2) << name << " at order " << order;
  testing::Test::RecordProperty(fmt::format("{} at order {}", name, order),
                                fmt::format("{:.2f}", effectivity));
}

TEST(Estimates, AreNearTheErrorInEnergy) {
  for (const int order : {1, 2}) {
    Study study;
    const auto check = [&](const char* name, const std::string& text, double tolerance) {
      const Summary summary =
          study.run(text + at_order(order) + adapt(order == 1 ? tolerance : tolerance / 8));
      expect_within_two(name, order, in_energy(summary));
      EXPECT_EQ(summary.warnings(), Codes{}) << name;
    };
    check("corner", study.use(l_shape()) + poisson + at_corner, 2e-2);
    check("wave in kelvin",
          box(4, "triangle") + poisson + "source = '2*pi^2 * sin(pi*x) * sin(pi*y)'\n" +
              known_as("300 + sin(pi*x) * sin(pi*y)"),
          4e-2);
    check("peak",
          box(8, "triangle") + poisson +
              "source = '(400 - 40000*((x-0.4)^2 + (y-0.5)^2)) * exp(-100*((x-0.4)^2 + (y-0.5)^2))'\n" +
              known_as("exp(-100*((x-0.4)^2 + (y-0.5)^2))"),
          5e-2);
    check("crack", box(4, "triangle") + poisson + known_as("sqrt(sqrt((x-0.5)^2 + y^2) + x - 0.5)"), 3e-2);
    check("tetrahedra", box(3, "tet") + poisson + known_as("exp(1.414213562373 * x) * sin(y) * cos(z)"),
          8e-2);
    check("all shapes",
          study.use(mixed_mesh(3, 2)) + poisson + known_as("exp(1.414213562373 * x) * sin(y) * cos(z)"),
          1e-1);
    check("layer", box(8, "triangle") + convection + "velocity = [30, 0]\n" + known_as("exp(30 * (x - 1))"),
          8e-2);
  }
}

TEST(Estimates, AreNearTheErrorOfAGoal) {
  for (const int order : {1, 2}) {
    Study study;
    const auto check = [&](const char* name, const std::string& text, const std::string& report, double exact,
                           double tolerance) {
      tolerance /= order == 1 ? 1 : 100;
      const Summary summary = study.run(text + at_order(order) + goal(report, tolerance) + no_fields + tight);
      expect_within_two(name, order, in_goal(summary, exact));
      EXPECT_NEAR(summary["reports/goal"], exact, 1.3 * tolerance * std::abs(exact)) << name;
      EXPECT_EQ(summary.warnings(), Codes{}) << name;
    };
    check("torsion", box(4, "triangle") + poisson + "source = 1\n[boundary.'*']\nvalue = 0\n", "mean = 'u'",
          0.0351442537, 2e-3);
    // k = 1 + u, so u + u^2 / 2 is linear in x.
    check("nonlinear", box(4, "triangle") + poisson + "diffusivity = '1 + u'\n" + unit_drop,
          "integral = 'dx(u)^2'", 0.75 * std::log(4.0), 1e-3);
    check("fin in millimetres",
          box(4, "triangle") + "scale = 1e-3\n" + poisson +
              "reaction = 25e6\n[boundary.xmin]\nvalue = 80\n[boundary.xmax]\ntransfer = 5e3\nambient = 0\n",
          "mean = 'u'", 16 * (1 - std::exp(-5.0)), 5e-4);
    // Each half has a source of 1, and all of it leaves through x = 0.
    check("a large contrast",
          box(4, "triangle") + poisson +
              "source = 'x'\ndiffusivity = 'x < 0.5 ? 1000 : 1'\nreaction = 0\n[boundary.xmin]\nvalue = 0\n",
          "integral = 'x * u'", 203.0 / 1920 / 1000 + (2.0 / 15 - 203.0 / 1920), 5e-4);
    check("heated rod",
          box(4, "triangle") + "axisymmetric = true\n" + poisson +
              "source = '9 * x'\n[boundary.xmax]\nvalue = 0\n",
          "mean = 'u^2'", 0.45, 5e-4);
  }
}

// Its errors in different places nearly cancel, which the estimate does not count on.
TEST(Estimates, StayAboveAnErrorThatCancels) {
  Study study;
  const Summary summary = study.run(box(4, "triangle") + poisson + "diffusivity = '1 + u^2'\n" + unit_drop +
                                    order_2 + goal("mean = 'u'", 1e-6) + no_fields + tight);
  EXPECT_GT(in_goal(summary, 0.5625), 1);
  EXPECT_LT(in_goal(summary, 0.5625), 20);
}

// Heat must cross closed lines, along which it flows so much better. The centre is at 1 (Sovinec and others,
// 2004).
TEST(Estimates, SeeAnAnisotropyThatCrossesTheCells) {
  const std::string across = "(sin(pi*x) * cos(pi*y))";
  const std::string along = "(cos(pi*x) * sin(pi*y))";
  for (const double ratio : {1e2, 1e4, 1e8}) {
    Study study;
    const Summary summary =
        study.run(fmt::format("{0}{1}diffusivity = [['1 + {2} * {3}^2', '-{2} * {3} * {4}'], ['-{2} * {3} * "
                              "{4}', '1 + {2} * {4}^2']]\nsource = '2*pi^2 * sin(pi*x) * sin(pi*y)'\n"
                              "[boundary.'*']\nvalue = 0\n[report.goal]\nmean = 'u'\n{5}estimate = true\n",
                              box(24, "triangle"), poisson, ratio, across, along, no_fields));
    const double missed = 1 - summary["reports/goal"] / (4 / std::pow(std::acos(-1.0), 2));
    EXPECT_GT(missed, 0.01);
    EXPECT_GT(summary["estimates/goal/relative"], missed / 2) << ratio;
  }
}

TEST(Estimates, SayWhenTheyCannotSee) {
  Study study;
  const std::string strip = box(3, "triangle") + poisson +
                            "[boundary.xmin]\nvalue = 0\n[boundary.xmax]\nflux = 1\n[report.goal]\nmean = "
                            "'u'\n[parameters]\na = 0.4\n" +
                            no_fields;
  EXPECT_EQ(study.run(strip + "estimate = true\n", {.overrides = {"equation.diffusivity='x < a ? 1 : 1e4'"}})
                .warnings(),
            Codes{"estimate_in_doubt"});
  EXPECT_EQ(
      study.run(strip + "estimate = true\n", {.overrides = {"equation.diffusivity='x < 1/3 ? 1 : 1e4'"}})
          .warnings(),
      Codes{});
  EXPECT_TRUE(study.run(strip + "sensitivities = ['a']\n", {.overrides = {"equation.source='x < a'"}})
                  .warned("estimate_in_doubt"));
}

// u is 1/3 - x^2, with its mean of 0.
TEST(Estimates, KnowTheLevelOfAFloatingBody) {
  const std::string text = "[parameters]\nq = 2\n" + box(8, "triangle") + poisson +
                           "source = 'q'\n[boundary.xmax]\nflux = '-q'\n" +
                           goal("mean = 'u'\nover = 'xmin'", 1e-3) + no_fields + "sensitivities = ['q']\n";
  const Summary summary = Study().run(text);
  EXPECT_NEAR(summary["reports/goal"], 1.0 / 3, 1e-3 / 3);
  expect_within_two("floating", 1, in_goal(summary, 1.0 / 3));
  EXPECT_NEAR(summary["sensitivities/goal/q"], summary["reports/goal"] / 2, 1e-6);
}

TEST(Estimates, DoubtThemselvesUnderAnExtremeAnisotropy) {
  const Summary summary = Study().run(
      box(4, "triangle") + poisson +
      "diffusivity = [1, 1e8]\nsource = 1\n[boundary.xmin]\nvalue = 0\n[solver]\ntolerance = 1e-6\n" +
      goal("mean = 'u'", 1e-3) + "max_unknowns = 3000\n" + no_fields);
  EXPECT_NEAR(summary["reports/goal"], 1.0 / 3, 1e-3);
  EXPECT_EQ(summary.warnings(), Codes{"estimate_in_doubt"});
}

// A chequerboard conducts as the geometric mean of its squares.
TEST(Estimates, FindTheErrorOfAChequerboard) {
  for (const int order : {1, 2}) {
    for (const double contrast : {10, 100, 10'000}) {
      const std::string k = fmt::format("((x - 0.5) * (y - 0.5) > 0 ? {} : 1)", contrast);
      const Summary summary = Study().run(fmt::format(
          "{}{}diffusivity = '{}'\n{}{}[report.goal]\nintegral = '{} * dx(u)'\n{}estimate = true\n",
          box(16, "triangle"), poisson, k, unit_drop, at_order(order), k, no_fields));
      const double error = std::abs(summary["reports/goal"]) - std::sqrt(contrast);
      const double effectivity = std::abs(summary["estimates/goal/error"]) / error;
      EXPECT_GT(effectivity, 0.5) << contrast << " at order " << order;
      EXPECT_LT(effectivity, contrast < 1000 ? 2 : 6) << contrast << " at order " << order;
      EXPECT_EQ(summary.warnings(), contrast > 10 ? Codes{"estimate_in_doubt"} : Codes{});
    }
  }
}

TEST(Adapt, IsNotFooledByOneCellOrByAStrongSingularity) {
  Study study;
  const Summary square = study.run(box(1, "triangle") + poisson + "source = 1\n[boundary.'*']\nvalue = 0\n" +
                                   order_2 + goal("mean = 'u'", 1e-3) + no_fields);
  EXPECT_NEAR(square["reports/goal"], 0.0351442537, 5e-5);
  // A chequerboard conducts as the geometric mean of its squares.
  const std::string k = "((x - 0.5) * (y - 0.5) > 0 ? 100 : 1)";
  const Summary board = study.run(
      fmt::format("{}{}diffusivity = '{}'\n{}{}{}{}", box(8, "triangle"), poisson, k, unit_drop, order_2,
                  goal(fmt::format("integral = '{} * (dx(u)^2 + dy(u)^2)'", k), 0.05), no_fields));
  EXPECT_NEAR(board["reports/goal"], 10, 1);
}

TEST(Adapt, ReachesTheOptimalRatesAtACorner) {
  for (const int order : {1, 2}) {
    Study study;
    const auto run = [&](double tolerance) {
      return study.run(study.use(l_shape()) + poisson + at_corner + at_order(order) + adapt(tolerance));
    };
    const Summary coarse = run(order == 1 ? 4e-2 : 3e-3);
    const Summary fine = run(order == 1 ? 1e-2 : 2e-4);
    const double rate =
        std::log(coarse["error/h1"] / fine["error/h1"]) / std::log(fine["unknowns"] / coarse["unknowns"]);
    EXPECT_GT(rate, 0.92 * order / 2) << order;
    RecordProperty(fmt::format("rate at order {}", order), fmt::format("{:.2f}", rate));
  }
}

TEST(Adapt, EstimatesAcrossAJointAtOrder1) {
  Study study;
  const std::string text =
      study.use(mixed_mesh(2, 8)) + poisson +
      "source = 'sin(5 * y)'\n[boundary.xmin]\nvalue = 0\n[contact.middle]\nresistance = 0.5\n" + no_fields +
      "estimate = true\n";
  const double alone = study.run_alone(text)["estimate"];
  EXPECT_GT(alone, 0.01);
  EXPECT_NEAR(study.run(text)["estimate"], alone, 0.05 * alone);
}

TEST(Adapt, KeepsContactsPeriodicPairsAndGroups) {
  Study study;
  SampleMesh mesh = l_shape();
  for (SampleElement& cell : mesh.elements)
    cell.groups = {mesh.points[cell.vertices[0]][1] < 0.5 ? "low" : "high"};
  for (const auto& [first, name] : {std::pair{15, "west"}, {19, "east"}})
    mesh.elements.push_back({1, {first, first + 5}, {name}});
  const Summary summary = study.run(
      study.use(mesh) + poisson +
      "[region.high]\nsource = '1 + sin(pi*x)'\n[boundary.foot]\nwhere = 'y < -0.99'\nvalue = 300\n" +
      "[contact.joint]\nbetween = ['high', 'low']\nresistance = 0.25\n[periodic.round]\nfrom = 'west'\nto = "
      "'east'\n" +
      order_2 + adapt(2e-3));
  EXPECT_GT(rounds_of(summary), 2);
  EXPECT_NEAR(summary["contacts/joint/flow"], 1, 1e-6);
  EXPECT_NEAR(summary["contacts/joint/jump"], 0.125, 1e-6);
  EXPECT_NEAR(summary["by_boundary/west/mean"], summary["by_boundary/east/mean"], 1e-4);
  EXPECT_NEAR(summary["mesh/regions/high"], 1, 1e-12);
  EXPECT_EQ(summary.warnings(), Codes{});
}

TEST(Adapt, ItsMeshServesAnotherCase) {
  Study study;
  const Summary first = study.run(study.use(l_shape()) + poisson + at_corner + adapt(3e-2));
  for (const char* name : {"adapted.xdmf", "adapted.h5"}) study.write(name, study.result(name));
  const Summary second = study.run("[mesh]\nfile = 'adapted.xdmf'\n" + poisson + at_corner);
  EXPECT_EQ(second["unknowns"], first["unknowns"]);
  EXPECT_NEAR(second["error/h1"], first["error/h1"], 1e-6);
}

TEST(Adapt, SaysWhenItStopsShort) {
  Study study;
  const Summary summary =
      study.run(study.use(l_shape()) + poisson + at_corner + adapt(1e-5) + "max_unknowns = 1500\n");
  EXPECT_LE(summary["unknowns"], 1500);
  EXPECT_GT(summary["unknowns"], 700);
  EXPECT_EQ(summary.warnings(), Codes{"tolerance_not_reached"});
  EXPECT_TRUE(study.refuses(box(2, "triangle") + poisson + unit_drop + adapt(1e-2) + "[time]\nend = 1\n",
                            {"adapt", "time"}));
  EXPECT_TRUE(study.refuses(box(2, "triangle") + poisson + unit_drop + goal("max = 'u'", 1e-2), {"goal"}));
}

TEST(Adapt, FollowsCurvedCellsAndWarnsOfFacets) {
  Study study;
  const std::string text = poisson + unit_drop + order_2 + no_fields;
  const double mean = 4.0 / 3 - 0.5 / std::numbers::ln2;
  const Summary curved = study.run(study.use(curved_mesh(2, 8)) + text + goal("mean = 'u'", 1e-5));
  EXPECT_NEAR(curved["reports/goal"], mean, 2e-5);
  EXPECT_EQ(curved.warnings(), Codes{});
  const Summary faceted =
      study.run(study.use(curved_mesh(2, 4)) + "curved = false\n" + text + goal("mean = 'u'", 1e-4));
  EXPECT_EQ(faceted.warnings(), Codes{"coarse_geometry"});
}

TEST(Sensitivities, AgreeWithDifferences) {
  const std::string data =
      "source = 'q * x'\n[boundary.xmin]\nvalue = 'hot'\n[boundary.ymax]\ntransfer = 'h'\nambient = 300\n" +
      std::string("[report.skin]\nmean = 'u'\nover = 'ymax'\n[report.loss]\nintegral = 'k * dx(u)^2'\n");
  const std::map<std::string, double> parameters{{"k", 2}, {"h", 5}, {"hot", 400}, {"q", 70}, {"r", 0.1}};
  for (const std::string& equation :
       {poisson + "diffusivity = 'k'\nreaction = 'r'\n",
        poisson + "diffusivity = 'k * (u / 300)^2'\nreaction = 'r'\n",
        convection + "diffusivity = 'k * u / 300'\nvelocity = ['100 * r', 0]\n"}) {
    for (const std::string& method : {std::string(), order_2}) {
      Study study;
      const auto run = [&](const std::string& varied, double factor) {
        std::string text = "[parameters]\n";
        for (const auto& [name, value] : parameters)
          text += fmt::format("{} = {}\n", name, value * (name == varied ? factor : 1));
        return study.run(text + study.use(mixed_mesh(2, 4)) + equation + data +
                         "[contact.middle]\nresistance = 'r'\n" + method + tight + no_fields +
                         (varied.empty() ? "sensitivities = ['k', 'h', 'hot', 'q', 'r']\n" : ""));
      };
      const Summary summary = run("", 1);
      for (const auto& [name, value] : parameters) {
        const Summary low = run(name, 0.999);
        const Summary high = run(name, 1.001);
        for (const std::string report : {"skin", "loss"}) {
          const double slope = (high["reports/" + report] - low["reports/" + report]) / (0.002 * value);
          EXPECT_NEAR(summary[fmt::format("sensitivities/{}/{}", report, name)], slope,
                      1e-4 * std::abs(slope))
              << equation << method << report << name;
        }
      }
    }
  }
}

}  // namespace
}  // namespace weft::cases
