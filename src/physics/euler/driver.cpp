#include "physics/euler/driver.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/log.hpp"
#include "base/text.hpp"
#include "flow/steady.hpp"
#include "physics/euler/doubts.hpp"
#include "physics/euler/results.hpp"
#include "physics/statistics.hpp"

namespace weft {
namespace {

using Json = nlohmann::ordered_json;

/// The steps so far.
struct History {
  void add(const PseudoStep& step, const Forces& forces) {
    last = step;
    iterations += step.iterations;
    failures += step.taken ? 0 : 1;
    table += fmt::format("{},{},{},{},{},{}\n", step.number, step.residual, forces.lift, forces.drag,
                         step.cfl, step.iterations);
    print_progress(fmt::format("  step {}, CFL {:.3g}: {}", step.number, step.cfl,
                               step.taken ? fmt::format("residual {:.1e}, lift {:.5f}, drag {:.5f}",
                                                        step.residual, forces.lift, forces.drag)
                                          : "failed, so the next is shorter"));
  }

  PseudoStep last;
  int iterations = 0, failures = 0;
  std::string table = "step,residual,lift,drag,cfl,linear_iterations\n";
};

Json forces_summary(const FlowProblem& problem) {
  const std::vector<Forces> forces = forces_on(problem);
  const auto as_json = [](const Forces& force) { return Json{{"lift", force.lift}, {"drag", force.drag}}; };
  Json walls = Json::object();
  for (std::size_t i = 0; i + 1 < forces.size(); ++i) {
    const Patch& boundary = problem.given.boundaries[i];
    if (boundary.settings.at("type").text == "wall") walls[boundary.name] = as_json(forces[i]);
  }
  return {{"forces", as_json(forces.back())}, {"forces_by_boundary", walls}};
}

}  // namespace

Json run_euler(FlowProblem& problem, Course& course) {
  const Domain& domain = problem.domain;
  const SolverSettings& solver = problem.given.solver;
  doubt_symmetry(problem);
  History history;
  const std::string method = find_steady_flow(
      domain, problem.residual, {problem.settings.cfl, solver.tolerance, solver.max_iterations},
      course.timings, [&](const PseudoStep& step) { history.add(step, forces_on(problem).back()); });
  course.timings.announce(Phase::assemble, counted(history.last.number, "Jacobian"));
  course.timings.announce(
      Phase::solve,
      fmt::format("{}: {} in {}, residual {:.1e}", method, counted(history.iterations, "iteration"),
                  counted(history.last.number, "step"), history.last.residual));
  doubt_far_field(problem);

  return course.timings.measure(Phase::write, [&] {
    if (course.writer) course.writer->write_steady(flow_fields(problem));
    course.folder.stage("convergence.csv", history.table);
    course.folder.stage("surface.csv", surface_table(problem));
    const Array<double> pressure = pressure_of(problem);
    Json summary{{"unknowns", problem.unknowns()},
                 {"solver",
                  {{"converged", true},
                   {"iterations", history.last.number},
                   {"residual", history.last.residual},
                   {"method", method},
                   {"linear_iterations", history.iterations},
                   {"failed_steps", history.failures}}}};
    summary.update(statistics_summary(tally(domain.comm, domain.mesh, pressure)));
    summary["probes"] = problem.probes.read(pressure);
    summary.update(forces_summary(problem));
    return summary;
  });
}

void check_euler(FlowProblem& problem, Timings& timings) {
  doubt_symmetry(problem);
  check_steady_flow(problem.domain, problem.residual, timings);
}

}  // namespace weft
