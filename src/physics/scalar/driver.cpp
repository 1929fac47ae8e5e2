#include "physics/scalar/driver.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/log.hpp"
#include "base/text.hpp"
#include "io/matrix_market.hpp"
#include "io/write_results.hpp"
#include "physics/scalar/diagnosis.hpp"
#include "physics/scalar/results.hpp"
#include "physics/scalar/steady.hpp"
#include "physics/scalar/transient.hpp"

namespace weft {
namespace {

/// A line with the time left: often on a terminal, seldom in a log.
class Progress {
 public:
  void show(Index step, const TimeSettings& time) {
    const double elapsed = watch_.seconds();
    const bool tenth = GlobalIndex{10} * step / time.steps != GlobalIndex{10} * (step - 1) / time.steps;
    if (prints_to_terminal() ? elapsed < shown_ + 0.1 : !tenth && elapsed < shown_ + 60) return;
    shown_ = elapsed;
    print_progress(fmt::format("  step {} of {}, t = {:g}, {:.0f} s left", step, time.steps, time.at(step),
                               elapsed / step * (time.steps - step)));
  }

 private:
  Stopwatch watch_;
  double shown_ = 0;
};

Solution run_in_time(const Problem& problem, const TimeSettings& time, OutputFolder& folder,
                     std::optional<FieldWriter>& writer) {
  const OutputSettings& output = problem.given.output;
  TimeStepper stepper(problem, time);
  const Solution& now = stepper.solution();
  std::string probes = "t";
  for (const std::vector<double>& probe : output.probes)
    probes += fmt::format(",\"u({})\"", fmt::join(probe, ", "));
  probes += '\n';

  const auto record = [&] {
    const Index step = stepper.step();
    if (!output.probes.empty())
      probes += fmt::format("{},{}\n", now.time, fmt::join(problem.probes.read(now.u), ","));
    if (step % output.every != 0 && step != time.steps) return;
    if (writer)
      writer->write_step(step, now.time,
                         {{"u", false, 1, now.u}, {"flux", true, 3, cell_fluxes(problem, now)}});
    if (!output.probes.empty()) folder.stage("probes.csv", probes);
    // The initial condition alone is no reason to give up earlier results.
    if (step > 0 && step < time.steps && writer) folder.commit();
  };
  problem.timings.measure(Phase::write, record);
  for (Progress progress; stepper.step() < time.steps; progress.show(stepper.step(), time)) {
    stepper.advance();
    problem.timings.measure(Phase::write, record);
  }
  problem.timings.announce(Phase::assemble, counted(now.convergence.preconditioners, "matrix", "matrices"));
  return now;
}

void stage_matrix(const Problem& problem, const Solution& solution, OutputFolder& folder) {
  Array<double> matrix(problem.domain.pattern.size());
  Array<double> load(problem.domain.mesh.owned);
  problem.assembler().assemble(problem.terms.steady, problem.state(solution.time, solution.u, solution.rate),
                               matrix, load);
  write_matrix_market(problem.domain, matrix, folder.stage("matrix.mtx"));
  write_vector_market(problem.domain, load, folder.stage("rhs.mtx"));
}

std::string convergence_table(const Convergence& convergence) {
  std::string text = "iteration,residual\n";
  for (std::size_t i = 0; i < convergence.history.size(); ++i)
    text += fmt::format("{},{}\n", i, convergence.history[i]);
  return text;
}

void check_exact(const Problem& problem) {
  const Case& given = problem.given;
  const Mesh& mesh = problem.domain.mesh;
  if (given.output.exact)
    checked_values(*given.output.exact, mesh.points, mesh.dimension, given.time ? given.time->end : 0,
                   problem.resources.simd);
}

}  // namespace

nlohmann::ordered_json run_scalar(const Problem& problem, OutputFolder& folder) {
  const Case& given = problem.given;
  check_exact(problem);
  std::optional<FieldWriter> writer;
  if (given.output.fields)
    problem.timings.measure(Phase::write,
                            [&] { writer.emplace(problem.domain.comm, problem.domain.mesh, folder); });
  const Solution solution =
      given.time ? run_in_time(problem, *given.time, folder, writer) : solve_steady(problem);
  problem.timings.announce(
      Phase::solve,
      fmt::format("{}: {}{}, residual {:.1e}", solution.solver,
                  counted(solution.convergence.iterations, "iteration"),
                  problem.nonlinear() ? " in " + counted(solution.nonlinear_iterations, "nonlinear one") : "",
                  solution.convergence.residual));

  return problem.timings.measure(Phase::write, [&] {
    if (writer && !given.time)
      writer->write_steady({{"u", false, 1, solution.u}, {"flux", true, 3, cell_fluxes(problem, solution)}});
    if (given.output.matrix) stage_matrix(problem, solution, folder);
    folder.stage("convergence.csv", convergence_table(solution.convergence));
    return solution_summary(problem, solution);
  });
}

void check_scalar(const Problem& problem) {
  check_exact(problem);
  const std::optional<TimeSettings>& time = problem.given.time;
  if (!time) {
    solve_steady(problem, true);
    return;
  }
  const TimeStepper stepper(problem, *time);
  Array<double> u = stepper.solution().u;
  Array<double> matrix(problem.domain.pattern.size());
  Array<double> load(problem.domain.mesh.owned);
  for (const double instant : {time->at(1), time->end}) {
    problem.fixed.apply(instant, u);
    for (const WeakForm* form : {&problem.terms.steady, &problem.terms.mass}) {
      problem.assemble(*form, problem.state(instant, u, Array<double>(u.size(), 0.0)), matrix, load);
    }
  }
}

}  // namespace weft
