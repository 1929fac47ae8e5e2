// Steady linear cases whose solutions are known. docs/verification.md lists the values that they record.
#include <cmath>
#include <numbers>

#include "support/cases.hpp"

namespace weft::cases {
namespace {

using std::numbers::pi;

double recorded(const std::string& name, double value) {
  testing::Test::RecordProperty(name, fmt::format("{:.10g}", value));
  return value;
}

/// A linear solution, which every cell must reproduce whatever the velocity and reaction are.
std::string patch_case(int dimension) {
  const char* flow = dimension == 3 ? R"toml(
diffusivity = [[2, 0.3, 0.1], [0.3, 1, 0.2], [0.1, 0.2, 3]]
velocity = ["20 + y*z", "9*sin(3*x)", "x - 5*y"]
source = "2*(20 + y*z) - 27*sin(3*x) + 4*(x - 5*y) + (1 + x*y)*(1 + 2*x - 3*y + 4*z)")toml"
                                    : R"toml(
diffusivity = [[2, 0.3], [0.3, 1]]
velocity = ["20 + y", "9*sin(3*x)"]
source = "2*(20 + y) - 27*sin(3*x) + (1 + x*y)*(1 + 2*x - 3*y)")toml";
  return convection + flow + R"toml(
reaction = "1 + x*y"
[boundary."*"]
value = "1 + 2*x - 3*y + 4*z"
[output]
exact = "1 + 2*x - 3*y + 4*z"
)toml" + tight;
}

/// The solution is sin(pi x) cos(pi y) exp(z), with a full tensor that varies.
std::string manufactured_case(int dimension) {
  const char* equation = dimension == 3 ? R"toml(
diffusivity = [["2 + x^2", "x*y/2", 0.2], ["x*y/2", "1 + y^2", "y*z/4"], [0.2, "y*z/4", "3 + z"]]
velocity = ["1 + y", "2 - x", 0.5]
source = """(pi^2*(3 + x^2 + y^2) - 2.5 - z/4)*{u} - x*y*{u_xy} + (0.6 + y - 2.5*x)*{u_x} + \
          (2 - x - 2.75*y - y*z/2)*{u_y}""")toml"
                                        : R"toml(
diffusivity = [["2 + x^2", "x*y/2"], ["x*y/2", "1 + y^2"]]
velocity = ["1 + y", "2 - x"]
source = "(pi^2*(3 + x^2 + y^2) + 1)*{u} - x*y*{u_xy} + (1 + y - 2.5*x)*{u_x} + (2 - x - 2.5*y)*{u_y}")toml";
  const std::string rest = "\nreaction = '1 + z'\n[boundary.'*']\nvalue = '{u}'\n[output]\nexact = '{u}'\n";
  return convection + fmt::format(fmt::runtime(equation + rest), fmt::arg("u", "sin(pi*x)*cos(pi*y)*exp(z)"),
                                  fmt::arg("u_x", "pi*cos(pi*x)*cos(pi*y)*exp(z)"),
                                  fmt::arg("u_y", "-pi*sin(pi*x)*sin(pi*y)*exp(z)"),
                                  fmt::arg("u_xy", "-pi^2*cos(pi*x)*sin(pi*y)*exp(z)"));
}

class MixedMesh : public testing::TestWithParam<int> {
 protected:
  std::string point(double x, double y, double z) const {
    return dimension == 3 ? fmt::format("[{}, {}, {}]", x, y, z) : fmt::format("[{}, {}]", x, y);
  }

  int dimension = GetParam();
  Study study;
  std::string mesh = study.use(mixed_mesh(dimension, 4));
};
INSTANTIATE_TEST_SUITE_P(Dimensions, MixedMesh, testing::Values(2, 3), testing::PrintToStringParamName());

TEST_P(MixedMesh, PassesThePatchTest) {
  for (const char* change : {"solver.method=amg", "solver.method=direct", "equation.stabilization=none"}) {
    const Summary summary = study.run(mesh + patch_case(dimension), {.overrides = {change}});
    EXPECT_LT(recorded(change, summary["error/max"]), 1e-10) << change;
    EXPECT_LT(summary["error/h1"], 1e-9) << change;
  }
}

TEST_P(MixedMesh, PassesThePatchTestOnOpenCl) {
  const Summary summary =
      study.run(mesh + patch_case(dimension), {.resources = {.processors = Processors::opencl}});
  EXPECT_LT(recorded("error", summary["error/max"]), 1e-10);
}

TEST_P(MixedMesh, MeasuresErrorsInThreeNorms) {
  const Summary summary = study.run(mesh + poisson + unit_drop + tight + "[output]\nexact = 'x + 3*y'\n");
  EXPECT_NEAR(summary["error/max"], 3, 1e-10);
  EXPECT_NEAR(summary["error/l2"], std::sqrt(3), 1e-4);
  EXPECT_NEAR(summary["error/h1"], 3, 1e-10);
}

TEST_P(MixedMesh, SolvesASlabOfTwoMaterials) {
  SampleMesh slab = mixed_mesh(dimension, 4);
  slab.move([](const Point& p) { return Point{p[0] < 0.5 ? 0.8 * p[0] : 1.2 * p[0] - 0.2, p[1], p[2]}; });
  const Summary summary = study.run(study.use(slab) + poisson + tight + R"(
[region.right]
diffusivity = 10
[boundary.xmin]
value = 100
[boundary.xmax]
value = 0
)");
  const double flux = 100 / (0.4 / 1 + 0.6 / 10);
  const double interface = 100 - 0.4 * flux;
  EXPECT_NEAR(recorded("flux", summary["inflow/xmin"]), flux, 1e-8);
  EXPECT_NEAR(summary["inflow/xmax"], -flux, 1e-8);
  EXPECT_NEAR(summary["mesh/regions/left"], 0.4, 1e-13);
  EXPECT_NEAR(recorded("interface", summary["by_boundary/middle/mean"]), interface, 1e-9);
  EXPECT_NEAR(summary["by_region/left/min"], interface, 1e-9);
  EXPECT_NEAR(summary["by_region/left/mean"], (100 + interface) / 2, 1e-9);
  EXPECT_NEAR(summary["by_region/right/max"], interface, 1e-9);
  EXPECT_NEAR(summary["by_boundary/ymax/min"], 0, 1e-9);
  EXPECT_NEAR(summary["by_boundary/ymax/max"], 100, 1e-9);
  EXPECT_NEAR(summary["by_boundary/ymax/mean"], 20 + interface / 2, 1e-9);
  EXPECT_NEAR(summary["solution/mean"], 20 + interface / 2, 1e-9);
}

TEST_P(MixedMesh, CarriesAFluxOrAPowerToACooledSide) {
  // The side is 2 across, so a total differs from a flux.
  const double area = dimension == 3 ? 4 : 2;
  const std::string cooled = mesh + "scale = 2\n" + poisson + "diffusivity = 4\n" + tight +
                             "[boundary.xmax]\ntransfer = 3\nambient = 20\n[boundary.xmin]\n";
  for (const std::string& heating : {std::string("flux = 6"), fmt::format("power = {}", 6 * area)}) {
    const Summary summary = study.run(cooled + heating);
    EXPECT_NEAR(summary["solution/min"], 20 + 6.0 / 3, 1e-9) << heating;
    EXPECT_NEAR(summary["solution/max"], 22 + 6.0 * 2 / 4, 1e-9) << heating;
    EXPECT_NEAR(summary["inflow/xmin"], 6 * area, 1e-9) << heating;
    EXPECT_NEAR(summary["inflow/xmax"], -6 * area, 1e-9) << heating;
  }
}

TEST_P(MixedMesh, BalancesItsSourcesWhereConditionsMeet) {
  const Summary summary = study.run(mesh + poisson + "source = '8*x'\n" + tight + R"(
[region.right]
power = 15
[boundary.xmin]
value = 3
[boundary.ymin]
value = "x"
[boundary.xmax]
flux = "4*y"
[boundary.ymax]
transfer = "1 + x"
ambient = "-x"
)");
  EXPECT_NEAR(summary["inflow/xmax"], 2, 1e-10);
  EXPECT_NEAR(recorded("inflow", summary.sum("inflow")), -(1 + 15), 1e-9);
}

TEST_P(MixedMesh, SelectsBoundariesByFormula) {
  const Summary summary = study.run(mesh + poisson + tight + R"(
[boundary.near]
where = "x < 1e-9"
value = 0
[boundary.far]
where = "x > 1 - 1e-9"
flux = 2
[boundary.strip]
where = "y < 1e-9 && x <= 0.5"
)");
  EXPECT_NEAR(summary["inflow/near"], -2, 1e-10);
  EXPECT_NEAR(summary["by_boundary/far/mean"], 2, 1e-10);
  EXPECT_NEAR(summary["by_boundary/strip/mean"], 0.5, 1e-10);
}

TEST_P(MixedMesh, TakesAValueOrAFluxOnAnInnerSurface) {
  for (const char* condition : {"value = 1.5", "flux = 4"}) {
    const Summary summary = study.run(mesh + poisson + unit_drop + tight + "[boundary.middle]\n" + condition);
    EXPECT_NEAR(summary["by_boundary/middle/min"], 1.5, 1e-10) << condition;
    EXPECT_NEAR(summary["inflow/middle"], 4, 1e-10) << condition;
    EXPECT_NEAR(summary["inflow/xmin"], -3, 1e-10) << condition;
  }
}

TEST_P(MixedMesh, LeavesInnerSurfacesOutOfTheWildcard) {
  const Summary summary =
      study.run(mesh + poisson + tight + "[boundary.xmin]\nvalue = 0\n[boundary.'*']\nflux = 1\n");
  EXPECT_NEAR(summary["inflow/xmin"], 1 - 2 * dimension, 1e-10);
}

TEST_P(MixedMesh, InterpolatesProbesAnywhere) {
  std::vector<Point> points{{0, 0, 0}, {1, 1, 1}, {0.5, 0.3, 0.7}, {0.2, 1, 0.4}};
  for (int i = 1; i <= 60; ++i) {
    points.push_back({std::fmod(i * 0.8192, 1), std::fmod(i * 0.6710, 1), std::fmod(i * 0.5497, 1)});
  }
  std::string probes = "output.probes=[";
  for (const auto& [x, y, z] : points) probes += point(x, y, z) + ",";
  const Summary summary = study.run(mesh + patch_case(dimension), {.overrides = {probes + "]"}});
  for (int i = 0; i < count_of(points); ++i) {
    const auto [x, y, z] = points[i];
    EXPECT_NEAR(summary[fmt::format("probes/{}", i)], 1 + 2 * x - 3 * y + (dimension == 3 ? 4 * z : 0), 1e-9)
        << i;
  }
}

TEST_P(MixedMesh, GivesAPureNeumannProblemZeroMean) {
  const std::string heated = mesh + poisson + tight + "[boundary.xmin]\nflux = 3\n[boundary.xmax]\n";
  const Summary summary = study.run(heated + "flux = -3\n[output]\nexact = '1.5 - 3*x'\n");
  EXPECT_NEAR(summary["solution/mean"], 0, 1e-11);
  EXPECT_LT(summary["error/max"], 1e-10);
  EXPECT_TRUE(study.refuses(heated + "flux = -2\n", {"steady"}));
}

TEST_P(MixedMesh, ForgivesANeumannMismatchThatIsOnlyQuadratureError) {
  const Summary summary = study.run(study.use(mixed_mesh(dimension, 10)) + poisson +
                                    "source = 'pi^2*cos(pi*x)'\n[output]\nexact = 'cos(pi*x)'\n");
  EXPECT_LT(summary["error/l2"], 0.01);
}

TEST_P(MixedMesh, NeedsNoConditionWithAReaction) {
  const Summary summary = study.run(mesh + poisson + "reaction = 2\nsource = 7\n" + tight);
  EXPECT_NEAR(summary["solution/min"], 3.5, 1e-10);
  EXPECT_NEAR(summary["solution/max"], 3.5, 1e-10);
}

TEST_P(MixedMesh, ReadsAVelocityFromAFile) {
  // A linear field is interpolated exactly, so the file must do just what the formulas do.
  const SampleMesh sample = mixed_mesh(dimension, 4);
  std::string points;
  std::string values;
  for (const auto& [x, y, z] : sample.points) {
    points += fmt::format("{} {} {}\n", x, y, z);
    values += fmt::format("{} {} {}\n", 5 + 9 * y, 2 - 7 * x, 3 * z);
  }
  study.write("flow.xdmf", fmt::format(R"(<Xdmf Version="3.0"><Domain><Grid>
<Geometry GeometryType="XYZ"><DataItem Dimensions="{0} 3">{1}</DataItem></Geometry>
<Attribute Name="wind" Center="Node"><DataItem Dimensions="{0} 3">{2}</DataItem></Attribute>
</Grid></Domain></Xdmf>)",
                                       sample.points.size(), points, values));
  const std::string rest = unit_drop + tight + convection + "velocity = ";
  const std::string from_file = "{ file = 'flow.xdmf', field = 'wind' }";
  const Summary expected =
      study.run(mesh + rest + "['5 + 9*y', '2 - 7*x'" + (dimension == 3 ? ", '3*z']" : "]"));
  EXPECT_LT(expected["solution/mean"], 0.3);
  EXPECT_NEAR(study.run(mesh + rest + from_file)["solution/mean"], expected["solution/mean"], 1e-10);

  EXPECT_TRUE(study.refuses(mesh + rest + "{ file = 'flow.xdmf' }", {"flow.xdmf", "velocity", "wind"}));
  // Without cells it cannot be interpolated.
  for (const SampleMesh& other : {mixed_mesh(dimension, 6), mixed_mesh(dimension, 4, 0)})
    EXPECT_TRUE(study.refuses(study.use(other) + rest + from_file, {"flow.xdmf", "no <Topology>"}));
}

TEST_P(MixedMesh, KeepsItsShapeAndGroupsWhenRefined) {
  const std::string coarse = study.use(mixed_mesh(dimension, 2));
  for (const int levels : {1, 2}) {
    const Summary summary = study.run(coarse + fmt::format("refine = {}\n", levels) + patch_case(dimension));
    EXPECT_GT(summary["mesh/vertices"], std::pow((2 << levels) + 1, dimension) - 1);
    EXPECT_LT(summary["error/max"], 1e-10);
    EXPECT_NEAR(summary["mesh/volume"], 1, 1e-12);
    EXPECT_NEAR(summary["mesh/regions/left"], 0.5, 1e-12);
    EXPECT_NEAR(summary["mesh/boundaries/middle"], 1, 1e-12);
    EXPECT_NEAR(summary.sum("mesh/boundaries"), 2 * dimension + 1, 1e-12);
    EXPECT_NEAR(summary["by_boundary/xmax/mean"], dimension == 3 ? 3.5 : 1.5, 1e-10);
  }
}

class EveryShape : public testing::TestWithParam<std::string> {
 protected:
  std::string mesh(int n) {
    if (GetParam() == "pyramid") return study.use(pyramid_mesh(n));
    return GetParam() == "mixed" ? study.use(mixed_mesh(3, n, 0)) : box(n, GetParam());
  }

  int dimension = GetParam() == "triangle" || GetParam() == "quad" ? 2 : 3;
  Study study;
};
INSTANTIATE_TEST_SUITE_P(Shapes, EveryShape,
                         testing::Values("triangle", "quad", "tet", "prism", "hex", "pyramid", "mixed"),
                         [](const auto& shape) { return shape.param; });

TEST_P(EveryShape, ConvergesAtSecondOrder) {
  const Summary coarse = study.run(mesh(6) + manufactured_case(dimension));
  const Summary fine = study.run(mesh(12) + manufactured_case(dimension));
  EXPECT_NEAR(recorded("l2", std::log2(coarse["error/l2"] / fine["error/l2"])), 2, 0.1);
  EXPECT_NEAR(recorded("h1", std::log2(coarse["error/h1"] / fine["error/h1"])), 1, 0.1);
}

TEST_P(EveryShape, GainsAsMuchFromRefinementAsFromAFinerMesh) {
  const Summary coarse = study.run(mesh(4) + manufactured_case(dimension));
  const Summary refined = study.run(mesh(4) + "refine = 1\n" + manufactured_case(dimension));
  EXPECT_NEAR(refined["mesh/volume"], 1, 1e-12);
  EXPECT_NEAR(refined.sum("mesh/boundaries"), coarse.sum("mesh/boundaries"), 1e-12);
  EXPECT_GE(refined["mesh/cells"], coarse["mesh/cells"] * (1 << dimension));
  EXPECT_GT(coarse["error/l2"] / refined["error/l2"], 3);
}

TEST(Verification, BoundaryLayerIsExactAtTheVertices) {
  const std::string layer = convection + "diffusivity = 0.02\nvelocity = [1, 0, 0]\n" + unit_drop + tight +
                            "[output]\nexact = '(exp(50*x) - 1)/(exp(50) - 1)'\nprobes = [[0.9, 0.5, 0.5]]\n";
  const std::string mesh = "[mesh]\nbox = { cells = [10, 2, 2], element = 'hex' }\n";
  Study study;
  const Summary summary = study.run(mesh + layer);
  EXPECT_LT(summary["error/max"], 1e-10);
  EXPECT_NEAR(recorded("u", summary["probes/0"]), 0.0067379470, 1e-10);

  // Plain Galerkin gives the central difference, whose solution alternates with the ratio -7/3.
  const double ratio = -7.0 / 3;
  EXPECT_NEAR(study.run(mesh + layer, {.overrides = {"equation.stabilization=none"}})["probes/0"],
              (std::pow(ratio, 9) - 1) / (std::pow(ratio, 10) - 1), 1e-10);
}

TEST(Verification, CapacityMultipliesTheVelocity) {
  Study study;
  const Summary summary = study.run(box(8, "quad") + convection + "capacity = 4\nvelocity = [2, 0]\n" +
                                    unit_drop + tight + "[output]\nexact = '(exp(8*x) - 1)/(exp(8) - 1)'\n");
  EXPECT_LT(summary["error/max"], 1e-10);
}

TEST(Verification, DiffusivityDiffersByAxis) {
  Study study;
  const Summary summary = study.run(box(2, "tet") + poisson + "diffusivity = [2, 3, 5]\n" + tight +
                                    "[boundary.zmin]\nvalue = 0\n[boundary.zmax]\nvalue = 1\n");
  EXPECT_NEAR(summary["inflow/zmax"], 5, 1e-10);
}

const std::string hot_core = poisson + "[boundary.xmin]\nvalue = 100\n[boundary.xmax]\nvalue = 0\n";

TEST(Verification, PipeWall) {
  SampleMesh quarter = mixed_mesh(2, 32);
  quarter.move([](const Point& p) {
    return Point{(1 + p[0]) * std::cos(p[1] * pi / 2), (1 + p[0]) * std::sin(p[1] * pi / 2), 0};
  });
  Study study;
  const Summary summary = study.run(study.use(quarter) + hot_core);
  EXPECT_NEAR(recorded("heat", 4 * summary["inflow/xmin"]), 200 * pi / std::log(2), 0.5);
}

TEST(Verification, SphericalShell) {
  SampleMesh eighth = mixed_mesh(3, 12);
  eighth.move([](const Point& p) {
    const double longitude = p[1] * pi / 2;
    const double latitude = (p[2] - 0.5) * pi / 3;
    const double ring = (1 + p[0]) * std::cos(latitude);
    return Point{ring * std::cos(longitude), ring * std::sin(longitude), (1 + p[0]) * std::sin(latitude)};
  });
  Study study;
  const Summary summary = study.run(study.use(eighth) + hot_core);
  EXPECT_NEAR(recorded("heat", 8 * summary["inflow/xmin"]), 800 * pi, 10);
}

}  // namespace
}  // namespace weft::cases
