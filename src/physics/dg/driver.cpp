#include "physics/dg/driver.hpp"

#include <nlohmann/json.hpp>

#include "base/log.hpp"
#include "base/text.hpp"
#include "physics/dg/steady.hpp"
#include "physics/dg/transient.hpp"
#include "physics/scalar/diagnosis.hpp"
#include "physics/scalar/driver.hpp"
#include "physics/scalar/results.hpp"

namespace weft {
namespace {

Solution march_in_time(DgProblem& problem, const TimeSettings& time, Course& course) {
  DgStepper stepper(problem, time, course.start);
  march(stepper, problem.comm, problem.display.mesh, time, problem.given.output, course);
  const Solution& last = stepper.solution();
  course.timings.announce(Phase::assemble, counted(last.convergence.preconditioners, "matrix", "matrices"));
  return last;
}

}  // namespace

nlohmann::ordered_json run_dg(DgProblem& problem, Course& course) {
  const Case& given = problem.given;
  const Mesh& display = problem.display.mesh;
  if (given.output.exact)
    checked_values(*given.output.exact, display.points, display.dimension, given.time ? given.time->end : 0,
                   problem.space.simd);
  const Solution solution = given.time ? march_in_time(problem, *given.time, course) : solve_steady(problem);
  course.timings.announce(
      Phase::solve,
      solve_outcome(solution.convergence, problem.linear.nonlinear() ? solution.nonlinear_iterations : 0));

  return course.timings.measure(Phase::write, [&] {
    if (course.writer && !given.time) course.writer->write_steady(fields_of(problem, solution));
    if (given.output.matrix) stage_matrix(problem, solution, course.folder);
    course.folder.stage("convergence.csv", convergence_table(solution.convergence));
    return solution_summary(problem, solution);
  });
}

void check_dg(const DgProblem& problem) {
  const WithoutReport quiet;
  BlockMatrix::require_indices(problem.comm, problem.space.pattern, problem.space.width);
  check_scalar(problem.linear, {});
}

}  // namespace weft
