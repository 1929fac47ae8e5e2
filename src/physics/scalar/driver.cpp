#include "physics/scalar/driver.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "io/matrix_market.hpp"
#include "physics/scalar/diagnosis.hpp"
#include "physics/scalar/results.hpp"
#include "physics/scalar/steady.hpp"
#include "physics/scalar/transient.hpp"

namespace weft {
namespace {

Solution run_in_time(const Problem& problem, const TimeSettings& time, Course& course) {
  TimeStepper stepper(problem, time, course.start);
  march(stepper, problem.domain.comm, problem.domain.mesh, time, problem.given.output, course);
  const Solution& last = stepper.solution();
  problem.timings.announce(Phase::assemble, counted(last.convergence.preconditioners, "matrix", "matrices"));
  return last;
}

void stage_matrix(const Problem& problem, const Solution& solution, OutputFolder& folder) {
  Array<double> matrix(problem.domain.pattern.size());
  Array<double> load(problem.domain.mesh.owned);
  problem.assembler().assemble(problem.terms.steady, problem.state(solution.time, solution.u, solution.rate),
                               matrix, load);
  const Domain& domain = problem.domain;
  write_matrix_market(
      domain.comm, domain.pattern, domain.mesh.vertex_ids, 1,
      [&](std::size_t place) { return &matrix[place]; }, folder.stage("matrix.mtx"));
  write_vector_market(domain.comm, domain.mesh.vertex_ids, load, folder.stage("rhs.mtx"));
}

void check_exact(const Problem& problem) {
  const Case& given = problem.given;
  const Mesh& mesh = problem.domain.mesh;
  if (given.output.exact)
    checked_values(*given.output.exact, mesh.points, mesh.dimension, given.time ? given.time->end : 0,
                   problem.resources.simd);
}

}  // namespace

nlohmann::ordered_json run_scalar(const Problem& problem, Course& course) {
  const Case& given = problem.given;
  check_exact(problem);
  const Solution solution = given.time ? run_in_time(problem, *given.time, course) : solve_steady(problem);
  problem.timings.announce(
      Phase::solve,
      solve_outcome(solution.convergence, problem.nonlinear() ? solution.nonlinear_iterations : 0));

  return problem.timings.measure(Phase::write, [&] {
    if (course.writer && !given.time) course.writer->write_steady(fields_of(problem, solution));
    if (given.output.matrix) stage_matrix(problem, solution, course.folder);
    course.folder.stage("convergence.csv", convergence_table(solution.convergence));
    return solution_summary(problem, solution);
  });
}

void check_scalar(const Problem& problem, const std::optional<Checkpoint>& start) {
  check_exact(problem);
  const std::optional<TimeSettings>& time = problem.given.time;
  if (!time) {
    solve_steady(problem, true);
    return;
  }
  const TimeStepper stepper(problem, *time, start);
  Array<double> u = stepper.solution().u;
  Array<double> matrix(problem.domain.pattern.size());
  Array<double> load(problem.domain.mesh.owned);
  for (const double instant : {time->at(std::min(stepper.step() + 1, time->steps)), time->end}) {
    problem.fixed.apply(instant, u);
    for (const WeakForm* form : {&problem.terms.steady, &problem.terms.mass}) {
      problem.assemble(*form, problem.state(instant, u, Array<double>(u.size(), 0.0)), matrix, load);
    }
  }
}

}  // namespace weft
