#include <cmath>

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
  const double seen = std::sqrt(2) - 1;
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
      {"emissivity = 1\n", "needs an ambient"},
      {"emissivity = 1\nambient = 300\n[enclosure.a]\nboundaries = ['xmax']\n", "has no effect"},
      {"emissivity = 1\n[enclosure.a]\nboundaries = ['xmax', 'ymin']\n", "\"ymin\" has no emissivity"},
      {"flux = 0\n[boundary.middle]\nemissivity = 1\n[enclosure.a]\nboundaries = ['middle']\n",
       "inside the mesh"}};
  for (const auto& [text, cause] : mistakes)
    EXPECT_TRUE(study.refuses(square + in_kelvin + hot + text, {cause})) << text;
  EXPECT_TRUE(study.refuses(narrow_gap(study, 2, 1) + "[boundary.xmin]\nflux = 1\n", {"no heat can leave"}));
}

}  // namespace
}  // namespace weft::cases
