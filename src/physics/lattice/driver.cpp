#include "physics/lattice/driver.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "physics/lattice/results.hpp"
#include "physics/scalar/results.hpp"

namespace weft {

Convergence converge(GridSolver& solver, const SolverSettings& settings) {
  const MultigridSettings& cycle = settings.multigrid;
  const Stopwatch watch;
  Convergence result;
  result.method = fmt::format("{} V({},{}) multigrid", cycle.red_black ? "red-black" : "Jacobi", cycle.sweeps,
                              cycle.sweeps);
  result.history = {solver.residual()};
  while (!(solver.residual() <= settings.tolerance)) {
    if (result.iterations == settings.max_iterations || !std::isfinite(solver.residual())) {
      throw RunError(
          "the solver ({}) did not converge: after {} the residual is {:.1e}, not {:g}. Try a larger "
          "solver.max_iterations, the default solver.damping, or solver.method = \"amg\".",
          result.method, counted(result.iterations, "iteration"), solver.residual(), settings.tolerance);
    }
    // One Jacobi cycle a level gains less than the factor of 4 that the next level is more accurate by.
    if (cycle.full && result.iterations == 0) {
      solver.climb(cycle.red_black ? 1 : 2, &Level::cubic);
    } else {
      solver.cycle();
    }
    ++result.iterations;
    const bool stalled = solver.residual() > std::max(0.9 * result.history.back(), settings.tolerance);
    result.history.push_back(solver.residual());
    if (stalled && solver.residual() < solver.rounding_level()) {
      notice_rounding(solver.residual(), settings.tolerance);
      break;
    }
  }
  result.residual = solver.residual();
  result.seconds = watch.seconds();
  return result;
}

nlohmann::ordered_json run_lattice(const LatticeProblem& problem, Timings& timings, OutputFolder& folder,
                                   Effort& effort) {
  const Comm& comm = problem.resources.comm;
  const LatticeProbes probes(problem);
  const GridHardware hardware = problem.hardware();
  const std::unique_ptr<GridSolver> solver = timings.measure(Phase::setup, [&] {
    return std::make_unique<GridSolver>(comm, problem.grid_problem(), problem.smoothing(), hardware);
  });
  timings.announce(Phase::setup,
                   fmt::format("{} on {}, with no matrix", counted(problem.vertices(), "unknown"),
                               counted(count_of(solver->levels()), "level")));
  Convergence convergence =
      timings.measure(Phase::solve, [&] { return converge(*solver, problem.given.solver); });
  convergence.backend = comm.any(hardware.device != nullptr) ? "device" : "threads";
  timings.announce(Phase::solve, solve_outcome(convergence, 0));

  const Level& level = solver->levels().front();
  (hardware.device != nullptr ? effort.device : effort.cpu) =
      Effort::Side{level.owned.size(), convergence.seconds};
  return timings.measure(Phase::write, [&] {
    LatticeField u{problem, level, solver->take_solution()};
    nlohmann::ordered_json summary{{"mesh", mesh_summary(problem.cube)}};
    summary["mesh"].update(
        {{"vertices", problem.vertices()}, {"cells", std::llround(cell_count(problem.box))}});
    const double mean_planes = (level.cells[2] + 1.0) / comm.sum(hardware.weight);
    summary["partition"] = {{"imbalance", comm.max(level.owned.size()) / mean_planes}, {"replication", 0.0}};
    summary["unknowns"] = problem.vertices();
    summary["solver"] = solver_summary(comm, convergence, 0, 0);
    summary.update(lattice_summary(u, probes));
    if (problem.given.output.fields) stage_lattice_fields(std::move(u), folder);
    folder.stage("convergence.csv", convergence_table(convergence));
    return summary;
  });
}

void check_lattice(const LatticeProblem& problem) {
  const LatticeProbes probes(problem);
  const GridSolver solver(problem.resources.comm, problem.grid_problem(), problem.smoothing(),
                          problem.hardware());
}

}  // namespace weft
