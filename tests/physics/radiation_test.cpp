#include <cmath>
#include <numbers>

#include "support/cases.hpp"

namespace weft::cases {
namespace {

constexpr double sigma = 5.670374419e-8;
const std::string in_kelvin = poisson + "unit = 'K'\n";

/// Two blocks whose facing sides are a ten-thousandth of their width apart.
std::string narrow_gap(Study& study, int dimension, double diffusivity) {
  SampleMesh mesh = mixed_mesh(dimension, 2);
  mesh.add(mixed_mesh(dimension, 2, 0), {1.0001, 0, 0});
  return fmt::format(
      "{}{}diffusivity = {}\n[boundary.xmax]\nemissivity = 0.8\n[boundary.xmin2]\nemissivity = 0.05\n"
      "[enclosure.gap]\nboundaries = ['xmax', 'xmin2']\n",
      study.use(mesh), in_kelvin, diffusivity);
}

TEST(Radiation, APlateInSpaceFindsItsTemperatureByEveryMethod) {
  for (const std::string& method : methods) {
    Study study;
    const Summary summary = study.run(box(2, "quad") + poisson +
                                      "unit = 'degC'\n[boundary.xmin]\nflux = "
                                      "1361\n[boundary.xmax]\nemissivity = 0.9\nambient = -273.15\n" +
                                      method);
    EXPECT_NEAR(summary["by_boundary/xmax/mean"], std::pow(1361 / 0.9 / sigma, 0.25) - 273.15, 1e-5);
  }
}

TEST(Radiation, AGoodConductorCoolsAsTheCubeRootOfTime) {
  Study study;
  const Summary summary =
      study.run(box(2, "quad") + in_kelvin +
                "diffusivity = 1e9\ncapacity = 1e6\n[boundary.xmax]\nemissivity = 0.5\nambient = 0\n" +
                "[time]\nend = 1e5\ninitial = 1000\ntolerance = 1e-5\n" + no_fields);
  EXPECT_NEAR(summary["solution/mean"], std::pow(1e-9 + 3 * 0.5 * sigma * 0.1, -1.0 / 3), 0.1);
}

TEST(Enclosure, ParallelPlatesHaveTheirGreyResistance) {
  for (const int dimension : {2, 3}) {
    Study study;
    const Summary summary = study.run(narrow_gap(study, dimension, 10) +
                                      "[boundary.xmin]\nflux = 1000\n[boundary.xmax2]\nvalue = 4\n" +
                                      (dimension == 2 ? order_2 : ""));
    EXPECT_NEAR(summary["by_boundary/xmax/mean"],
                std::pow(std::pow(104, 4) + 1000 / sigma * (1 / 0.8 + 1 / 0.05 - 1), 0.25), 0.05);
    EXPECT_NEAR(summary["inflow/xmax"], -1000, 1e-3);
    EXPECT_NEAR(summary["inflow/xmin2"], -summary["inflow/xmax"], 1e-8);
    EXPECT_EQ(summary.warnings(), Codes{});
  }
}

TEST(Enclosure, WallsAtFixedTemperaturesSayWhatTheyAbsorb) {
  SampleMesh mesh = mixed_mesh(2, 2);
  mesh.add(mixed_mesh(2, 2, 0), {1.0001, 0, 0});
  Study study;
  const std::string start = study.use(mesh) + in_kelvin +
                            "[enclosure.gap]\nboundaries = ['xmax', 'xmin2']\n" +
                            "[boundary.xmin2]\nvalue = 300\nemissivity = 0.05\n[boundary.xmax]\n";
  const double exchange = sigma / (1 / 0.8 + 1 / 0.05 - 1);
  const double flow = exchange * (std::pow(500, 4) - std::pow(300, 4));
  const Summary fixed = study.run(start + "emissivity = 0.8\nvalue = 500\n");
  EXPECT_NEAR(fixed["absorbed/xmin2"], flow, 1e-3 * flow);
  EXPECT_NEAR(fixed["absorbed/xmax"], -flow, 1e-3 * flow);
  EXPECT_EQ(fixed.warnings(), Codes{});

  const Summary heated = study.run(start + "emissivity = 0.8\n[boundary.xmin]\nflux = 100\n");
  EXPECT_NEAR(heated["by_boundary/xmax/mean"], std::pow(std::pow(300, 4) + 100 / exchange, 0.25), 0.05);
  EXPECT_NEAR(heated["absorbed/xmin2"], 100, 1e-4);
  EXPECT_EQ(heated.warnings(), Codes{});
  EXPECT_TRUE(study.refuses(start + "emissivity = 80\nvalue = 500\n", {"is more than 1"}));
}

TEST(Enclosure, NothingGetsOutAtTheRimOfAContact) {
  // A die stands in a slot, on the wall "xmax", and covers most of the first face and none of the second.
  SampleMesh die = mixed_mesh(2, 2, 0);
  die.move([](const Point& p) { return Point{1e-4 * p[0], 0.3 * p[1], 0}; });
  for (const char* name : {"left", "right", "middle", "xmin", "xmax", "ymin", "ymax"})
    die.rename(name, std::string("die_") + name);
  SampleMesh mesh = mixed_mesh(2, 2, 0);
  mesh.add(mixed_mesh(2, 2, 0), {1.0003, 0, 0});
  mesh.add(die, {1, 0, 0});
  Study study;
  const Summary summary =
      study.run(study.use(mesh) + in_kelvin +
                "[contact.c]\nbetween = ['xmax', 'die_xmin2']\nresistance = 1\ngap = 1e-6\n" +
                "[boundary.xmin]\nvalue = 500\n[boundary.xmax]\nemissivity = "
                "1\n[boundary.die_xmax2]\nemissivity = 1\n" +
                "[boundary.xmin2]\nemissivity = 1\n[enclosure.slot]\nboundaries = ['xmax', 'die_xmax2', "
                "'xmin2']\nambient = 0\n");
  EXPECT_LT(summary["inflow/xmin"], 0.01 * sigma * std::pow(500, 4));
}

TEST(Enclosure, WarnsOfHeatThatCoarseFacesCarryAlongAGap) {
  Study study;
  const std::string ends = "[boundary.ymin]\nvalue = 1500\n[boundary.ymax]\nvalue = 1000\n";
  EXPECT_TRUE(study.run(narrow_gap(study, 2, 1) + ends).warned("coarse_enclosure"));
  const Summary conductor = study.run(narrow_gap(study, 2, 1e4) + ends);
  EXPECT_NEAR(conductor["inflow/ymin"], 5e6, 5e4);
  EXPECT_EQ(conductor.warnings(), Codes{});
}

TEST(Enclosure, AClosedOneKeepsItsHeatThroughARestart) {
  Study study;
  const std::string text = narrow_gap(study, 2, 1e4) +
                           "[region.left]\ninitial = 1500\n[region.right]\ninitial = 1500\n" + no_fields +
                           "[time]\ninitial = 300\n";
  study.run(text + "end = 0.01\n");
  const Summary summary = study.run(text + "end = 10\n", {.restart = study.output()});
  EXPECT_NEAR(summary["solution/mean"], 900, 1e-4);
  EXPECT_NEAR(summary["solution/max"], 900, 0.1);
}

TEST(Enclosure, AnOpenOneLosesWhatItsFacesDoNotSeeOfEachOther) {
  SampleMesh mesh = mixed_mesh(2, 2);
  mesh.add(mixed_mesh(2, 4), {2, 0, 0});
  Study study;
  const std::string text =
      study.use(mesh) + in_kelvin +
      "diffusivity = 1e9\n[boundary.xmin]\nvalue = 1000\n[boundary.xmax]\nemissivity = 1\n" +
      "[boundary.xmin2]\nemissivity = 0.3\n[enclosure.open]\nboundaries = ['xmax', 'xmin2']\n";
  const double seen = std::numbers::sqrt2 - 1;
  EXPECT_NEAR(study.run(text + "ambient = 500\n")["by_boundary/xmin2/mean"],
              1000 * std::pow(seen + (1 - seen) / 16, 0.25), 0.5);
  EXPECT_TRUE(study.refuses(text, {"is not closed", "59%"}));
}

TEST(Radiation, MistakesAreNamed) {
  Study study;
  const std::string hot = "[boundary.xmin]\nvalue = 500\n[boundary.xmax]\n";
  const std::string square = study.use(mixed_mesh(2, 2), "square.msh");
  EXPECT_TRUE(study.refuses(square + poisson + hot + "emissivity = 1\nambient = 300\n", {"unit = \"K\""}));
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"emissivity = 80\nambient = 300\n", "is more than 1"},
      {"emissivity = 1\nambient = -20\n", "below absolute zero"},
      {"emissivity = 1\nvalue = 300\n", "no effect beside a value"},
      {"emissivity = 1\n", "needs an ambient"},
      {"emissivity = 1\nambient = 300\n[enclosure.a]\nboundaries = ['xmax']\n", "has no effect"},
      {"emissivity = 1\n[enclosure.a]\nboundaries = ['xmax', 'ymin']\n", "\"ymin\" has no emissivity"},
      {"flux = 0\n[boundary.middle]\nemissivity = 1\n[enclosure.a]\nboundaries = ['middle']\n",
       "inside the mesh"}};
  for (const auto& [text, cause] : mistakes)
    EXPECT_TRUE(study.refuses(square + in_kelvin + hot + text, {cause})) << text;
  EXPECT_TRUE(
      study.run(square + in_kelvin + hot + "emissivity = 1\nambient = 300\n[time]\nend = 1e-9\nstep = 1e-9\n")
          .warned("default_property"));
  EXPECT_TRUE(study.refuses(narrow_gap(study, 2, 1) + "[boundary.xmin]\nflux = 1\n", {"no heat can leave"}));
}

}  // namespace
}  // namespace weft::cases
