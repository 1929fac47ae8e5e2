#include <cmath>
#include <numbers>

#include "support/cases.hpp"

namespace weft::cases {
namespace {

std::string field(std::string_view name, std::string_view keys, std::string_view type = "poisson") {
  return fmt::format("[field.{}]\ntype = '{}'\n{}\n", name, type, keys);
}

std::string species(std::string_view name, std::string_view keys) {
  return field(name, keys, "convection-diffusion");
}

const std::string copper = "5.8e7 / (1 + 0.0039 * (T - 300))";

// With the law of Wiedemann and Franz, the peak depends on the voltage alone.
TEST(Coupled, JouleHeatingAtAnyOrders) {
  for (const auto& [of_v, of_t] : {std::pair{2, 2}, {1, 2}, {2, 1}}) {
    Study study;
    const Summary summary = study.run(
        study.use(mixed_mesh(2, 16, 0)) + "scale = 1e-3\n" +
        field("T", fmt::format("diffusivity = '2.44e-8 * T * {}'\nsource = 'dissipation(V)'\nboundary = {{ "
                               "xmin.value = 300, xmax.value = 300 }}\ndiscretization.order = {}",
                               copper, of_t)) +
        field("V", fmt::format("diffusivity = '{}'\nboundary = {{ xmin.value = 0, xmax.value = 0.2 "
                               "}}\ndiscretization.order = {}",
                               copper, of_v)) +
        "[report.power]\nintegral = 'dissipation(V)'\n");
    EXPECT_NEAR(summary["fields/T/solution/max"], std::sqrt(9e4 + 0.01 / 2.44e-8), 5);
    const double power = 0.2 * summary["fields/V/inflow/xmax"];
    EXPECT_NEAR(-summary.sum("fields/T/inflow"), power, (of_v == of_t ? 1e-6 : 2e-3) * power);
    EXPECT_NEAR(summary["reports/power"], power, 2e-3 * power);
  }
}

// A given current through a resistivity 1 + T gives T'' + j^2 (1 + T) = 0, which has no stable solution from
// j = pi on.
TEST(Coupled, AGivenCurrentUpToRunaway) {
  const auto wire = [](double current) {
    return strip(20) + order_2 +
           field("V",
                 fmt::format("diffusivity = '1 / (1 + T)'\nboundary = {{ xmin.flux = {}, xmax.flux = {} }}",
                             current, -current)) +
           field("T", "source = 'dissipation(V)'\nboundary = { xmin.value = 0, xmax.value = 0 }") + no_fields;
  };
  Study study;
  for (const double current : {1.0, 3.0}) {
    const Summary summary = study.run(wire(current));
    EXPECT_NEAR(summary["fields/T/solution/max"] + 1, 1 / std::cos(current / 2),
                1e-3 / std::cos(current / 2));
    EXPECT_EQ(summary.warnings(), Codes{});
  }
  EXPECT_NE(study.attempt(wire(3.5)).status(), Status::done);
}

TEST(Coupled, AFieldLivesInItsRegions) {
  Study study;
  const std::string mesh = study.use(mixed_mesh(3, 2));
  const std::string current =
      field("V", "regions = ['left']\ndiffusivity = 2\nboundary = { xmin.value = 0, middle.value = 1 }");
  const Summary summary = study.run(
      mesh + order_2 + current + field("T", "source = 'dissipation(V)'\nboundary.xmax.value = 300") +
      "[report.volts]\nmean = 'V'\n[line.along]\nfrom = [0, 0.5, 0.5]\nto = [1, 0.5, 0.5]\npoints = "
      "5\n[output]\nprobes = [[0.25, 0.5, 0.5], [0.75, 0.5, 0.5]]\n");
  EXPECT_NEAR(summary["fields/T/inflow/xmax"], -4, 1e-6);
  EXPECT_NEAR(summary["fields/T/probes/1"], 301, 1e-5);
  EXPECT_NEAR(summary["fields/V/probes/0"], 0.5, 1e-6);
  EXPECT_THROW(summary["fields/V/probes/1"], std::exception);
  EXPECT_NEAR(summary["reports/volts"], 0.5, 1e-6);
  EXPECT_TRUE(study.result("line-along.csv").starts_with("distance,x,y,z,V,T\n"));
  EXPECT_EQ(summary.warnings(), Codes{});

  EXPECT_TRUE(study.refuses(mesh + current + field("T", "source = 'V'\nboundary.xmax.value = 0"),
                            {"source", "field V does not live", "right"}));
  EXPECT_TRUE(study.refuses(mesh + current + field("T", "boundary.xmax.value = 'V'"),
                            {"value", "field V does not live"}));
  EXPECT_TRUE(
      study.refuses(mesh + current + "[report.far]\nmean = 'V'\nover = 'xmax'\n", {"does not live", "xmax"}));
  EXPECT_TRUE(study.refuses("[parameters]\nV = 1\n" + mesh + current, {"parameter"}));
  EXPECT_TRUE(study.refuses(mesh + field("x", ""), {"already use"}));
}

// Each gives the other its value or its flux at the surface between them.
TEST(Coupled, ConditionsMayFollowOtherFields) {
  Study study;
  const Summary summary = study.run(
      study.use(mixed_mesh(2, 4)) +
      field("A", "regions = ['left']\ndiffusivity = 5\nboundary = { xmin.value = 400, middle.value = 'B' }") +
      field("B", "regions = ['right']\nboundary = { xmax.value = 280, middle.flux = '-5 * dx(A)' }") +
      no_fields);
  EXPECT_NEAR(summary["fields/B/solution/max"], 380, 1e-4);
  EXPECT_NEAR(summary["fields/A/inflow/xmin"], 200, 1e-3);
}

TEST(Coupled, AStiffExchangeKeepsItsSum) {
  for (const char* steps : {"", "step = 0.01\n"}) {
    for (const double rate : {1.0, 1e9}) {
      Study study;
      const Summary summary =
          study.run(box(3, "quad") + field("A", fmt::format("initial = 1\nsource = '{} * (B - 2*A)'", rate)) +
                    field("B", fmt::format("reaction = 1\nsource = '{} * (2*A - B)'", rate)) +
                    "[time]\nend = 1\n" + steps + no_fields);
      const double root = std::numbers::sqrt2;
      const double sum =
          rate > 1 ? std::exp(-2.0 / 3) : std::exp(-2.0) * (std::cosh(root) + root * std::sinh(root));
      EXPECT_NEAR(summary["fields/A/solution/mean"] + summary["fields/B/solution/mean"], sum, 2e-3)
          << rate << steps;
      EXPECT_LT(summary["time/steps"], 400);
    }
  }
}

// A and B diffuse in from the two ends and meet in a flame sheet, where their fluxes are equal.
TEST(Coupled, ASteadyFastReaction) {
  Study study;
  const Summary summary = study.run(
      strip(200) + field("A", "source = '-1e6 * A * B'\nboundary = { xmin.value = 3, xmax.value = 0 }") +
      field("B", "source = '-1e6 * A * B'\nboundary = { xmin.value = 0, xmax.value = 1 }") + no_fields);
  EXPECT_NEAR(summary["fields/A/inflow/xmin"] * 200, 4, 1e-3);
  EXPECT_NEAR(summary["fields/B/solution/mean"], 0.125, 1e-3);
  EXPECT_GT(summary["fields/B/solution/min"], -1e-3);
}

// Robertson's reactions run away from any negative concentration.
TEST(Coupled, SpeciesThatAreUsedUpStaySo) {
  Study study;
  const Summary summary = study.run(box(1, "quad") + field("A", "initial = 1\nsource = '-0.04*A + 1e4*B*C'") +
                                    field("B", "source = '0.04*A - 1e4*B*C - 3e7*B^2'") +
                                    field("C", "source = '3e7*B^2'") + "[time]\nend = 4e10\n" + no_fields);
  EXPECT_NEAR(summary["fields/A/solution/mean"], 5.2e-8, 1e-5);
  EXPECT_NEAR(summary["fields/C/solution/mean"], 1, 1e-4);
}

// The flux into a deep layer is the root of twice the integral of the rate.
TEST(Coupled, AnUptakeThatSaturatesFindsItsPositiveRoot) {
  const double flux = std::sqrt(200 * (1 - 0.01 * std::log(101.0)));
  Study study;
  const Summary alone = study.run(
      strip(200) + poisson + "source = '-100 * u / (0.01 + u)'\n[boundary.xmin]\nvalue = 1\n" + no_fields);
  EXPECT_NEAR(alone["inflow/xmin"] * 200, flux, 0.01);
  const Summary loop =
      study.run(strip(200) + field("A", "source = '-100 * A / (0.01 + A) * B'\nboundary.xmin.value = 1") +
                field("B", "source = '-1e-6 * A * B'\nboundary.xmin.value = 1") + no_fields);
  EXPECT_NEAR(loop["fields/A/inflow/xmin"] * 200, flux, 0.01);
}

TEST(Coupled, FieldsOnUnlikeNodesExchange) {
  Study study;
  const Summary summary = study.run(
      study.use(mixed_mesh(2, 8)) +
      field("A", "boundary.xmin.value = 300\nregion.right.source = '1e5 * (B - A)'") +
      field("B", "regions = ['right']\nsource = '1e5 * (A - B)'\nboundary.xmax.flux = 1") + no_fields);
  EXPECT_NEAR(summary["fields/A/by_boundary/middle/mean"], 300.5, 1e-4);
}

TEST(Coupled, WellsAndRechargeAreInTheBalance) {
  Study study;
  const Summary summary = study.run(
      box(10, "triangle") +
      field("head", "source = 2\nboundary.xmin.value = 0\npoint.well = { at = [0.72, 0.53], power = -0.5 }") +
      species("c", "diffusivity = 0.01\nvelocity = { flux_of = 'head' }\nsource = 6") + no_fields);
  EXPECT_NEAR(summary["fields/c/advected/xmin"], -4.5, 1e-5);
  EXPECT_NEAR(summary["fields/c/advected/ymin"], 0, 1e-6);
  EXPECT_NEAR(summary["fields/c/balance/sources"], 4.5, 1e-5);
  EXPECT_EQ(summary.warnings(), Codes{});
  EXPECT_EQ(
      study
          .run(study.use(mixed_mesh(2, 2)) +
               field("V", "contact.middle.resistance = 1\nboundary = { xmin.value = 0, xmax.value = 1 }") +
               field("T", "source = 'dissipation(V)'\nboundary.xmin.value = 0") + no_fields)
          .warnings(),
      Codes{"contact_heat"});
}

TEST(Coupled, AWellMayLieWhereTheSpeciesDoesNotLive) {
  Study study;
  const Summary summary =
      study.run(study.use(mixed_mesh(2, 4)) +
                field("head", "boundary.xmin.value = 0\npoint.well = { at = [0.8, 0.5], power = -0.5 }") +
                species("c",
                        "regions = ['left']\ndiffusivity = 0.01\nvelocity = { flux_of = 'head' "
                        "}\nboundary.xmin.inlet = 2") +
                no_fields);
  EXPECT_NEAR(summary["fields/c/solution/mean"], 2, 1e-2);
}

TEST(Coupled, APairOfWellsHasASteadyState) {
  const std::string injection = "point.in = { at = [0.3, 0.5], power = 1 }\n";
  const Summary summary = Study().run(
      box(10, "triangle") + field("head", injection + "point.out = { at = [0.7, 0.5], power = -1 }") +
      species("c", injection + "diffusivity = 0.1\nvelocity = { flux_of = 'head' }") + no_fields);
  EXPECT_NEAR(summary["fields/c/solution/mean"], 1, 1e-5);
}

TEST(Coupled, TheStressKeepsTheJumpOfAThermalContact) {
  Study study;
  const Summary summary = study.run(
      study.use(mixed_mesh(2, 4)) + order_2 +
      field("T", "contact.middle.resistance = 1\nboundary = { xmin.value = 293, xmax.value = 393 }") +
      "[field.part]\ntype = 'elasticity'\nplane = 'stress'\nyoung = 2e11\npoisson_ratio = "
      "0.3\nthermal_strain = '1e-5 * (T - 293)'\nboundary.ymin.displacement = { y = 0 "
      "}\nboundary.ymax.displacement = { y = 0 }\n" +
      no_fields);
  EXPECT_NEAR(summary["fields/part/von_mises_by_region/left/max"], 5e7, 1e3);
  EXPECT_NEAR(summary["fields/part/von_mises_by_region/right/min"], 1.5e8, 1e3);
}

TEST(Coupled, DarcyFlowConservesWhatItCarries) {
  for (const std::string& method : {std::string(), order_2}) {
    Study study;
    const Summary summary =
        study.run(study.use(mixed_mesh(2, 12)) + method +
                  field("head",
                        "diffusivity = '1e-4 * exp(4 * sin(7*x) * cos(5*y))'\nboundary = { xmin.value = 11, "
                        "xmax.value = 10 }") +
                  species("c",
                          "capacity = 0.3\ndiffusivity = 1e-9\ndispersivity = [0.1, 0.02]\nvelocity = { "
                          "flux_of = 'head' }\nsource = '1e-4 * y'\nboundary.xmin.inlet = 0") +
                  no_fields);
    EXPECT_NEAR(summary["fields/c/bulk/xmax"] * summary["fields/head/inflow/xmin"], 0.5e-4, 2e-7) << method;
    EXPECT_LT(summary["fields/c/balance/imbalance"], 1e-4);
  }
}

TEST(Coupled, RechargeDilutes) {
  Study study;
  const Summary summary = study.run(
      strip(100) + order_2 + field("head", "source = 1\nboundary = { xmin.flux = 1, xmax.value = 0 }") +
      species("c", "diffusivity = 1e-6\nvelocity = { flux_of = 'head' }\nboundary.xmin.inlet = 1") +
      no_fields);
  EXPECT_NEAR(summary["fields/c/bulk/xmax"], 0.5, 1e-4);
}

// A plume from a line source spreads across the flow as a Gaussian of variance 2 a x, whichever way that
// flows.
TEST(Coupled, DispersionFollowsTheFlow) {
  Study study;
  const std::string along = "(0.8*x + 0.6*y + 0.5)";
  const std::string plume = fmt::format("exp(-(0.8*y - 0.6*x - 0.1)^2 / (0.04 * {0})) / sqrt({0})", along);
  const Summary summary = study.run(
      box(24, "quad") + order_2 + field("head", "boundary.'*'.value = '-8*x - 6*y'") +
      species("c", fmt::format("capacity = 0.3\ndiffusivity = 0\ndispersivity = [0, 0.01]\nvelocity = {{ "
                               "flux_of = 'head' }}\nboundary.'*'.value = '{}'",
                               plume)) +
      fmt::format("[report.miss]\nmax = 'abs(c - {})'\n", plume) + no_fields);
  EXPECT_LT(summary["reports/miss"], 5e-3);
}

std::string warming_bar(std::string_view time) {
  return box(2, "quad") +
         field("V",
               "steady = true\ndiffusivity = '1 / (1 + T - 300)'\nboundary = { xmin.value = 0, xmax.value = "
               "'t < 1.5 ? 1 : 0' }") +
         field("T", "initial = 300\nsource = 'dissipation(V)'\ndiscretization.order = 2") +
         field("bar",
               "young = 1e9\npoisson_ratio = 0\nplane = 'stress'\nthermal_strain = '1e-5 * (T - "
               "300)'\nboundary = { xmin.displacement.x = 0, xmax.displacement.x = 0 }",
               "elasticity") +
         fmt::format("[report.stress]\nmean = 'bar.xx'\n[time]\n{}\n[output]\nprobes = [[0.5, 0.5]]\n", time);
}

// (1 + rise)^2 = 1 + 2 t until the voltage ends.
TEST(Coupled, SteadyFieldsFollowATransientOne) {
  Study study;
  const Summary summary = study.run(warming_bar("end = 4"));
  EXPECT_NEAR(summary["fields/T/solution/mean"], 301, 2e-3);
  EXPECT_NEAR(summary["reports/stress"], -1e4, 20);
  EXPECT_NEAR(summary["fields/bar/reactions/xmin/0"], 1e4, 20);
  EXPECT_NEAR(summary["fields/T/balance/stored"], summary["fields/T/balance/sources"], 1e-7);
  EXPECT_EQ(summary.warnings(), Codes{});
  EXPECT_TRUE(mentions(study.result("history.csv"), {"stress", "inflow(V at xmax)", "mean(T)"}));
  EXPECT_TRUE(mentions(study.result("probes.csv"), {"bar.von_mises"}));
  EXPECT_TRUE(study.run(warming_bar("end = 1.4\nstep = 0.7")).warned("unresolved_in_time"));
}

TEST(Coupled, ARestartGoesOnAsOneRunWould) {
  Study study;
  const auto chain = [&](double end) {
    return study.use(mixed_mesh(2, 4)) +
           field("A", "regions = ['left']\ninitial = 'x'\nreaction = 1\nboundary.xmin.value = 1") +
           field("B",
                 "discretization.order = 2\nregion.left.source = 'A'\ncontact.middle.resistance = "
                 "0.1\nboundary.xmax.value = 0") +
           fmt::format("[time]\nend = {}\nstep = 0.05\n", end) + tight;
  };
  const Summary whole = study.run(chain(0.4));
  study.run(chain(0.2));
  const Summary rest = study.run(chain(0.4), {.restart = study.output()});
  for (const char* path : {"fields/A/solution/mean", "fields/B/solution/max", "fields/B/balance/stored",
                           "fields/B/inflow/xmax", "time/steps"})
    EXPECT_NEAR(rest[path], whole[path], 1e-11) << path;
}

}  // namespace
}  // namespace weft::cases
