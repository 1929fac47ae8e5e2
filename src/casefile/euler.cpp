#include "casefile/euler.hpp"

#include "casefile/shared.hpp"

namespace weft::casefile {
namespace {

Settings read_boundary_type(const Section& section) {
  section["type"].choice({"wall", "farfield", "symmetry"});
  return {{"type", {section["type"].place(), section["type"].text(), {}, 0}}};
}

}  // namespace

void read_euler_case(const Section& root, Case& result) {
  refuse_sections(root, {"region", "time"}, "Euler flow, which is steady and of one fluid");
  FlowSettings& flow = result.flow;
  const Section equation = root.section("equation", "euler");
  flow.beta = equation["beta"].within(1e-3, 1e6);
  flow.angle_of_attack = equation["angle_of_attack"].within(-360, 360);
  flow.reference_area = equation["reference_area"].within(1e-60, 1e60);
  flow.reference_length = equation["reference_length"].within(1e-30, 1e30);
  if (equation.has("moment_centre")) {
    flow.moment_centre = equation["moment_centre"].numbers();
    flow.moment_centre_place = equation["moment_centre"].place();
  }
  if (equation.has("lift_axis")) {
    flow.lift_axis = 1 + equation["lift_axis"].choice({"y", "z"});
    flow.lift_axis_place = equation["lift_axis"].place();
  }
  result.boundaries = read_boundaries(root, "boundary.NAME/euler", read_boundary_type);

  const Section discretization = root.section("discretization", "euler");
  flow.second_order = discretization["order"].integer(1, 2) == 2;
  flow.unit_weights = discretization["gradient_weights"].choice({"inverse-distance", "unit"}) == 1;

  const Section solver = root.section("solver", "euler");
  flow.cfl = solver["cfl"].within(1e-3, 1e5);
  result.solver.tolerance = read_tolerance(solver["tolerance"]);
  result.solver.max_iterations = read_count(solver["max_iterations"]);
  result.petsc_options = solver["petsc"].text();

  const Section output = root.section("output", "euler");
  read_probes(output["probes"], result.output);
  result.output.fields = output["fields"].flag();
}

}  // namespace weft::casefile
