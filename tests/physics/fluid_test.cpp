#include <cmath>
#include <numbers>

#include "support/cases.hpp"

namespace weft::cases {
namespace {

using std::numbers::pi;

const std::string fluid = "[equation]\ntype = 'navier-stokes'\n";
const std::string water = fluid + "density = 1000\nviscosity = 1e-3\n";
const std::string outlet = "[boundary.xmax]\ntype = 'outlet'\n";

std::string rectangle(int nx, int ny, double length, double height, std::string_view element = "quad") {
  return fmt::format("[mesh]\nbox = {{ cells = [{}, {}], size = [{}, {}], element = '{}' }}\n", nx, ny,
                     length, height, element);
}

TEST(Fluid, AChannelInMillimetresAtOneAtmosphere) {
  Study study;
  const Summary summary =
      study.run(study.use(mixed_mesh(2, 4)) + "scale = 1e-3\n" + water +
                "[boundary.xmin]\ntype = 'inlet'\nflow_rate = 1e-4\n" + outlet + "pressure = 101325\n" +
                order_2 + no_fields + "probes = [[7e-4, 5e-4]]\n");
  EXPECT_NEAR(summary["pressure/xmin"] - 101325, 1.2, 1e-6);
  EXPECT_NEAR(summary["probes/0/velocity/0"], 0.15, 1e-7);
  EXPECT_NEAR(summary["flow_rate/xmax"], -1e-4, 1e-12);
  EXPECT_NEAR(summary["forces/ymin/0"], 6e-4, 1e-9);
  EXPECT_NEAR(summary["forces/ymax/1"], 101.3256, 1e-6);
  EXPECT_NEAR(summary["reynolds"], 100, 10);
  EXPECT_EQ(summary.warnings(), Codes{});
}

TEST(Fluid, APipeOfThinCellsKeepsItsInflow) {
  for (const int order : {1, 2}) {
    Study study;
    const std::string pipe =
        rectangle(16 / order, 40, 1e-3, 2) + "axisymmetric = true\n" + water +
        fmt::format("[discretization]\norder = {}\n[boundary.ymax]\ntype = 'outlet'\n{}", order, no_fields);
    const Summary developed = study.run(pipe + "[boundary.ymin]\ntype = 'inlet'\nflow_rate = 1e-6\n");
    EXPECT_NEAR(developed["pressure/ymin"], 16e3 / pi, (order == 1 ? 1e-2 : 1e-6) * 16e3 / pi);
    EXPECT_EQ(developed.warnings(), Codes{});
    const Summary plug = study.run(pipe + "[boundary.ymin]\ntype = 'inlet'\nvelocity = [0, 0.1]\n");
    EXPECT_NEAR(plug["flow_rate/ymax"], -pi * 1e-7, 1e-13);
  }
}

TEST(Fluid, AllShapesCarryADuctWithAPlaneOfSymmetry) {
  Study study;
  const Summary summary = study.run(
      study.use(mixed_mesh(3, 4)) + fluid +
      "density = 10\nviscosity = 1\n[boundary.xmin]\ntype = 'inlet'\nflow_rate = 1\n" + outlet +
      "[boundary.ymax]\ntype = 'symmetry'\n[boundary.zmax]\ntype = 'symmetry'\n" + order_2 + no_fields);
  EXPECT_NEAR(summary["pressure/xmin"], 28.454 / 4, 0.03);
  EXPECT_NEAR(summary["forces/ymin/0"] + summary["forces/zmin/0"], 28.454 / 4, 0.03);
  EXPECT_NEAR(summary["flow_rate/xmax"], -1, 1e-7);
}

TEST(Fluid, APeriodicChannelIsDrivenByAJumpOrAForce) {
  Study study;
  const std::string channel = study.use(mixed_mesh(2, 4)) + fluid + "density = 500\nviscosity = 1\n";
  const std::string pair = order_2 + no_fields + "[periodic.along]\nfrom = 'xmin'\nto = 'xmax'\n";
  EXPECT_NEAR(study.run(channel + pair + "jump = -12\n")["flow_rate/xmin"], 1, 1e-6);
  EXPECT_NEAR(study.run(channel + "body_force = [12, -5e3]\n" + pair)["flow_rate/xmin"], 1, 1e-6);
  EXPECT_NEAR(study.run(channel + pair + "[boundary.ymax]\nvelocity = [2, 0]\n")["forces/ymin/0"], 2, 1e-6);
}

TEST(Fluid, PressuresAtTheEndsDriveAChannel) {
  Study study;
  const std::string ends = water + order_2 + no_fields + outlet + "[boundary.xmin]\ntype = 'inlet'\n";
  EXPECT_NEAR(study.run(rectangle(8, 4, 0.1, 0.01) + ends + "pressure = 0.12\n")["flow_rate/xmin"], 1e-4,
              1e-10);
  EXPECT_EQ(
      study
          .run(rectangle(8, 4, 0.1, 0.01) + ends + "velocity = [0.1, 0]\n[boundary.'*']\ntype = 'symmetry'\n")
          .warnings(),
      Codes{});
}

TEST(Fluid, APressureDrivesAPipeAtReynolds900) {
  for (const char* element : {"triangle", "quad"}) {
    for (const std::string& method : {std::string(), order_2}) {
      const Summary summary = Study().run(
          rectangle(12, 30, 3e-3, 0.03, element) + "axisymmetric = true\n" + water +
          "[boundary]\nymin = { type = 'inlet', pressure = 4 }\nymax.type = 'outlet'\n" + method + no_fields);
      const double rate = 0.15 * pi * 9e-6;
      EXPECT_NEAR(summary["flow_rate/ymin"], rate, (method.empty() ? 0.03 : 1e-6) * rate) << element;
      EXPECT_EQ(summary.warnings(), Codes{});
    }
  }
}

// Two channels, of which the second is half as wide, share their inlet's name and their outlet's.
TEST(Fluid, EachPieceOfAPressureInletHasItsOwnRate) {
  Study study;
  SampleMesh mesh = mixed_mesh(2, 4);
  SampleMesh narrow = mesh;
  narrow.move([](const Point& place) { return Point{2 * place[0], place[1] / 2, 0}; });
  mesh.add(narrow, {0, 2, 0});
  mesh.rename("xmin2", "xmin");
  mesh.rename("xmax2", "xmax");
  const std::string channels = study.use(mesh) + fluid + "density = 200\nviscosity = 1\n" + order_2 +
                               no_fields + outlet + "[boundary.xmin]\ntype = 'inlet'\npressure = 12\n";
  const Summary summary = study.run(channels);
  EXPECT_NEAR(summary["flow_rate/xmin"], 1 + 1.0 / 16, 1e-6);
  EXPECT_EQ(summary.warnings(), Codes{});
  EXPECT_TRUE(study.run(channels + "[boundary.ymax]\nvelocity = [0.01, 0]\n").warned("inlet_profile"));
}

TEST(Fluid, ADevelopedProfileFollowsTheLayersOfAFluid) {
  Study study;
  const std::string layers = study.use(mixed_mesh(2, 4)) + fluid +
                             "density = 100\nviscosity = 1\n[region.right]\nviscosity = 100\n" + order_2 +
                             no_fields +
                             "[boundary.ymax]\ntype = 'outlet'\n[boundary.ymin]\ntype = 'inlet'\n";
  const double rate = (14 + 100 + 0.01) / (96 * 101);
  EXPECT_NEAR(study.run(layers + "pressure = 1\n")["flow_rate/ymin"], rate, 1e-8);
  EXPECT_NEAR(study.run(layers + fmt::format("flow_rate = {}\n", rate))["pressure/ymin"], 1, 1e-6);
}

TEST(Fluid, OpeningsThatDoNotSuitTheirFlowSaySo) {
  Study study;
  const std::string driven = fluid + "density = 50\nviscosity = 1\n" + order_2 + no_fields + outlet +
                             "[boundary.xmin]\ntype = 'inlet'\nflow_rate = 1\n";
  const auto moved = [&](const std::function<Point(const Point&)>& map) {
    SampleMesh mesh = mixed_mesh(2, 8, 0);
    mesh.move(map);
    return study.use(mesh);
  };
  const auto oblique = [](const Point& p) { return Point{p[0] + 0.3 * p[1] * (1 - p[0]), p[1], 0}; };
  const auto half_nozzle = [](const Point& p) { return Point{p[0], p[1] * (1 - 0.3 * p[0]), 0}; };
  EXPECT_EQ(study.run(moved(oblique) + driven).warnings(), Codes{"inlet_profile"});
  EXPECT_EQ(study.run(moved(half_nozzle) + driven + "[boundary.ymin]\ntype = 'symmetry'\n").warnings(),
            Codes{});
  const auto under = [&](const char* force) {
    return study.run(study.use(mixed_mesh(2, 8)) + driven +
                     fmt::format("[region]\nleft.body_force = {0}\nright.body_force = {0}\n", force));
  };
  EXPECT_TRUE(under("[0, -50]").warned("hydrostatic_pressure"));
  EXPECT_EQ(under("[-50, 0]").warnings(), Codes{});
}

TEST(Fluid, ADropThatLinearCellsRaiseGetsAWarning) {
  Study study;
  const Summary summary = study.run(
      study.use(mixed_mesh(2, 8, 0.3)) + fluid +
      "density = 1000\nviscosity = 1\n[boundary.xmin]\ntype = 'inlet'\nflow_rate = 1\n" + outlet + no_fields);
  EXPECT_GT(std::abs(summary["pressure/xmin"] - 12), 0.6);
  EXPECT_EQ(summary.warnings(), Codes{"unresolved_flow"});
}

TEST(Fluid, ACurvedSlipWallNeedsCurvedCells) {
  Study study;
  const std::string turning = fluid +
                              "density = 0\nviscosity = 1\n[boundary.xmin]\nvelocity = ['-y', "
                              "'x']\n[boundary.xmax]\ntype = 'symmetry'\n"
                              "[periodic.round]\nfrom = 'ymin'\nto = 'ymax'\n" +
                              order_2 + no_fields;
  const Summary curved = study.run(study.use(curved_mesh(2, 8)) + turning);
  EXPECT_NEAR(curved["solution/max"], 2, 2e-3);
  EXPECT_EQ(curved.warnings(), Codes{});
  EXPECT_TRUE(
      study.run(study.use(curved_mesh(2, 8)) + "curved = false\n" + turning).warned("coarse_geometry"));
}

// Couette's flow between radii 1 and 2, in a quarter that is periodic by a turn.
TEST(Fluid, ACurvedWallTurns) {
  Study study;
  const Summary summary = study.run(study.use(curved_mesh(2, 8)) + fluid +
                                    "density = 20\nviscosity = 1\n[boundary.xmin]\nvelocity = ['-y', "
                                    "'x']\n[periodic.round]\nfrom = 'ymin'\nto = 'ymax'\n" +
                                    order_2 + no_fields + "probes = [[0.9, 1.2]]\n");
  EXPECT_NEAR(summary["probes/0/velocity/1"], 0.6 * (4 / 1.5 - 1.5) / 3, 1e-3);
  EXPECT_NEAR(summary["pressure/xmax"] - summary["pressure/xmin"], 20.0 / 9 * (7.5 - 8 * std::log(2.0)),
              0.03);
}

// Botella and Peyret's value of the least velocity on the vertical centre line.
TEST(Fluid, ACavityConvergesFromRestAtReynolds1000) {
  Study study;
  const auto cavity = [&](int cells, double viscosity) {
    return fmt::format(
        "{}{}density = 1\nviscosity = {}\n[boundary.ymax]\nvelocity = [1, 0]\n{}{}probes = [[0.5, 0.1717]]\n",
        box(cells, "quad"), fluid, viscosity, order_2, no_fields);
  };
  const Summary summary = study.run(cavity(24, 1e-3));
  EXPECT_NEAR(summary["probes/0/velocity/0"], -0.3886, 0.02);
  EXPECT_NEAR(summary["reynolds"], 1000, 30);
  EXPECT_EQ(summary.warnings(), Codes{});
  EXPECT_EQ(study.run(cavity(6, 1e-3)).warnings(), Codes{"unresolved_flow"});
}

TEST(Fluid, WallsOfAnySpeedsMayMeet) {
  Study study;
  const auto swirl = [&](const std::string& side) {
    return study.run(box(6, "quad") + fluid + "density = 1\nviscosity = 1\n" + side +
                     "[boundary.ymax]\nvelocity = [1, 0]\n" + order_2 + no_fields +
                     "probes = [[0.5, 0.5]]\n")["probes/0/velocity/0"];
  };
  const double plain = swirl("");
  EXPECT_NEAR(plain, -0.205, 0.005);
  EXPECT_NEAR(swirl("[boundary.xmin]\nvelocity = [0, 0]\n"), plain, 1e-8);
  EXPECT_NEAR(swirl("[boundary.xmin]\nvelocity = [0, 1e-3]\n"), plain, 0.03);
}

TEST(Fluid, AClosedBodyHasNoneOfAnotherOnesPressure) {
  Study study;
  SampleMesh mesh = mixed_mesh(2, 4);
  mesh.add_twin();
  const Summary summary =
      study.run(study.use(mesh) + fluid +
                "density = 1\nviscosity = 1\n[boundary.xmin]\ntype = 'inlet'\nflow_rate = 1\n" + outlet +
                "pressure = 1e5\n" + order_2 + no_fields);
  EXPECT_NEAR(summary["pressure/xmin"], 1e5 + 12, 1e-4);
  EXPECT_NEAR(summary["pressure/xmin2"], 0, 1e-6);
  EXPECT_NEAR(summary["forces/ymax2/1"], 0, 1e-6);
}

TEST(Fluid, WaterAtRestStaysSo) {
  Study study;
  const Summary summary =
      study.run(study.use(mixed_mesh(2, 4)) + water + "body_force = [0, -9810]\n" + no_fields);
  EXPECT_LT(summary["solution/max"], 1e-7);
  EXPECT_NEAR(summary["pressure/ymin"], 4905, 1e-3);
  EXPECT_EQ(summary.warnings(), Codes{});
}

TEST(Fluid, ImpossibleAndDoubtfulFlowsSaySo) {
  Study study;
  const std::string channel = rectangle(8, 4, 0.1, 0.01) + water + order_2 + no_fields;
  const std::string inlet = "[boundary.xmin]\ntype = 'inlet'\nflow_rate = 1e-4\n";
  EXPECT_EQ(study.run(channel + outlet + "[boundary.xmin]\ntype = 'inlet'\nflow_rate = 1e-2\n").warnings(),
            Codes{"not_laminar"});
  EXPECT_TRUE(
      study.run(channel + outlet + "[boundary.xmin]\ntype = 'outlet'\npressure = 0.3\n").warned("backflow"));
  EXPECT_TRUE(study.refuses(channel + inlet, {"net 0.0001", "outlet"}));
  EXPECT_TRUE(study.refuses(channel + outlet + "[boundary.xmin]\nvelocity = [1, 0]\n",
                            {"crosses its wall", "inlet"}));
  EXPECT_TRUE(
      study.refuses(channel + inlet + outlet + "[time]\nend = 1\n", {"Flow and elasticity are steady"}));
}

std::string flow_field(std::string_view keys) {
  return fmt::format("[field.water]\ntype = 'navier-stokes'\n{}\n", keys);
}
std::string heat(std::string_view keys) {
  return fmt::format("[field.T]\ntype = 'convection-diffusion'\nvelocity = {{ field = 'water' }}\n{}\n",
                     keys);
}

TEST(Fluid, ConjugateHeatBalancesOnACoarseMeshInKelvin) {
  for (const std::string& method : {std::string(), order_2}) {
    Study study;
    const Summary summary = study.run(
        study.use(mixed_mesh(3, 4)) + "scale = 1e-2\n" + method +
        flow_field("regions = ['left']\ndensity = 1000\nviscosity = 1e-3\nboundary = { ymin = { type = "
                   "'inlet', velocity = [0, 2e-3, 0] }, zmax.type = 'outlet' }") +
        heat("region = { left = { diffusivity = 0.6, capacity = 4e6 }, right = { diffusivity = "
             "170, capacity = 2.4e6 } }\n"
             "boundary = { ymin.inlet = 300, xmax.power = 4 }") +
        no_fields);
    EXPECT_NEAR(summary["fields/T/bulk/zmax"], 310, 0.05) << method;
    EXPECT_LT(summary["fields/T/balance/imbalance"], 1e-3);
    EXPECT_FALSE(summary.warned("not_conserved") || summary.warned("open_inflow"));
  }
}

// Between plates at rest and at speed 1, with the viscosity exp(-T) and T = y, the shear is 1 / (e - 1).
TEST(Fluid, TheViscosityFollowsTheTemperature) {
  Study study;
  const std::string pair = "periodic.along = { from = 'xmin', to = 'xmax' }";
  const Summary summary = study.run(
      box(6, "quad") + order_2 +
      flow_field("density = 1\nviscosity = 'exp(300 - T)'\nboundary.ymax.velocity = [1, 0]\n" + pair) +
      heat("boundary = { ymin.value = 300, ymax.value = 301 }\n" + pair) + no_fields);
  EXPECT_NEAR(summary["fields/water/forces/ymin/0"], 1 / (std::numbers::e - 1), 1e-4);
}

TEST(Fluid, APressureDrivesAHeatedPipeWithBuoyancy) {
  Study study;
  const auto pipe = [&](const std::string& viscosity, const std::string& inlet) {
    return study.run(
        rectangle(8, 20, 2.5e-3, 0.2) + "axisymmetric = true\n" + order_2 +
        flow_field("density = 1000\nviscosity = " + viscosity +
                   "\nbody_force = [0, '2e-3 * (T - 293)']\nboundary.ymin = { type = 'inlet', pressure = 20 "
                   "}\nboundary.ymax.type = 'outlet'") +
        heat("capacity = 4.2e6\ndiffusivity = 0.6\nboundary.xmax.flux = 100\nboundary.ymin.inlet = " +
             inlet) +
        no_fields);
  };
  EXPECT_NEAR(pipe("1e-3", "293")["fields/water/flow_rate/ymin"], pi * std::pow(2.5e-3, 4) * 100 / 8e-3,
              1e-9);
  EXPECT_TRUE(pipe("'1e-2 * exp(-0.03 * (T - 293))'", "'293 + 2e4 * x'").warned("inlet_profile"));
}

TEST(Fluid, BuoyancyDrivesACavityOrUnsettlesALayer) {
  Study study;
  const auto air = [](double rayleigh) {
    return box(10, "quad") + order_2 + no_fields +
           flow_field(fmt::format("density = 1\nviscosity = 0.71\nbody_force = [0, '{} * (T - 300)']",
                                  0.71 * rayleigh));
  };
  const Summary side = study.run(air(1e4) + heat("boundary = { xmin.value = 301, xmax.value = 300 }"));
  EXPECT_NEAR(side["fields/T/inflow/xmin"], 2.2448, 0.005);
  EXPECT_EQ(side.warnings(), Codes{});
  // A square that is heated from below turns over from a Rayleigh number of 2585 on.
  const std::string below = heat("boundary = { ymin.value = 301, ymax.value = 300 }");
  EXPECT_EQ(study.run(air(2000) + below).warnings(), Codes{});
  const Summary layer = study.run(air(1e4) + below);
  EXPECT_TRUE(layer.warned("unstable_steady_state") ||
              std::abs(layer["fields/T/inflow/ymin"] - 2.158) < 0.02);
}

TEST(Fluid, WaterThatIsHeatedFromAboveOnlyConducts) {
  Study study;
  const Summary summary = study.run(
      rectangle(16, 16, 0.05, 0.05) + order_2 +
      flow_field("density = 998\nviscosity = 1e-3\nbody_force = [0, '1.958 * (T - 293)']") +
      heat("diffusivity = 0.6\ncapacity = 4.17e6\nboundary = { ymin.value = 293, ymax.value = 294 }") +
      no_fields);
  EXPECT_NEAR(summary["fields/T/inflow/ymax"], 0.6, 0.01);
  EXPECT_NEAR(summary["fields/T/advected/ymax"], 0, 1e-6);
}

// The fluid is at rest until its lid starts, and its slight buoyancy makes it a loop with the temperature.
TEST(Fluid, AQuasiSteadyFlowFollowsItsWalls) {
  Study study;
  const std::string pair = "periodic.along = { from = 'xmin', to = 'xmax' }";
  const Summary summary =
      study.run(box(2, "quad") + order_2 +
                flow_field("steady = true\ndensity = 1\nviscosity = 1\nbody_force = [0, '1e-3 * "
                           "T']\nboundary.ymax.velocity = ['3 * t', 0]\n" +
                           pair) +
                heat("boundary.ymax.value = 't'\n" + pair) + "[time]\nend = 1\nstep = 0.25\n" + no_fields);
  EXPECT_NEAR(summary["fields/water/forces/ymin/0"], 3, 1e-4);
}

TEST(Fluid, AVelocityThatBecomesImpossibleIsRefusedThen) {
  Study study;
  const auto with = [](const std::string& condition) {
    return box(4, "quad") + order_2 +
           flow_field("steady = true\ndensity = 1\nviscosity = 1\nboundary.xmin = " + condition) +
           heat("boundary.xmin.value = 1") + "[time]\nend = 1\nstep = 0.5\n" + no_fields;
  };
  EXPECT_TRUE(study.refuses(with("{ type = 'inlet', flow_rate = 't' }"), {"cannot leave"}));
  EXPECT_TRUE(study.refuses(with("{ velocity = ['t', 0] }"), {"crosses its wall"}));
}

TEST(Fluid, ASteadyFlowCarriesATransientTemperature) {
  Study study;
  const auto flush = [&](std::string_view more) {
    return rectangle(40, 1, 1, 0.1) + order_2 +
           flow_field(
               fmt::format("density = 1\n{}\nboundary = {{ xmin = {{ type = 'inlet', flow_rate = 0.1 }}, "
                           "xmax.type = 'outlet', '*'.type = 'symmetry' }}",
                           more)) +
           heat("diffusivity = 2e-3\ninitial = 300\nboundary.xmin.inlet = 310") +
           "[time]\nend = 0.5\nstep = 0.01\ntolerance = 0.1\n" + no_fields;
  };
  EXPECT_NEAR(study.run(flush("viscosity = 1"))["fields/T/solution/mean"], 305, 1e-3);
  EXPECT_TRUE(study.refuses(flush("viscosity = 'T'"), {"no transient flow", "steady = true"}));
}

}  // namespace
}  // namespace weft::cases
