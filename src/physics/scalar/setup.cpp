#include "physics/scalar/setup.hpp"

#include "base/log.hpp"
#include "base/text.hpp"
#include "io/matrix_market.hpp"
#include "physics/mesh_summary.hpp"
#include "physics/scalar/diagnosis.hpp"
#include "physics/scalar/discontinuous.hpp"
#include "physics/scalar/enclosure_check.hpp"
#include "physics/scalar/inflow_check.hpp"
#include "physics/scalar/results.hpp"
#include "physics/scalar/source_check.hpp"
#include "physics/scalar/steady.hpp"
#include "physics/scalar/transient.hpp"

namespace weft::physics {
namespace {

std::unique_ptr<Discretisation> discretise(const Problem& problem) {
  if (!problem.input.discretisation.discontinuous)
    return std::make_unique<ContinuousGalerkin>(problem, problem.geometry());
  if (problem.input.solver.plain_petsc)
    notice("\"dg\" always iterates on the threads, so solver.backend has no effect.");
  return std::make_unique<DiscontinuousGalerkin>(problem);
}

void stage_matrix(Discretisation& system, const Solution& solution, io::OutputFolder& folder) {
  Array<double> load(system.dofs().owned_size());
  const auto matrix = system.assemble_apart({solution.time, solution.u.values, solution.rate}, load);
  io::write_matrix_market(
      system.dofs(), [&](std::size_t place) { return matrix->block(place); }, folder.stage("matrix.mtx"));
  io::write_vector_market(system.dofs(), load, folder.stage("rhs.mtx"));
}

}  // namespace

ScalarSetup::ScalarSetup(const casefile::Case& the_input, LoadedMesh mesh,
                         const assembly::Resources& resources, Timings& timings, const Links& links)
    : input(the_input),
      loaded(std::move(mesh)),
      problem(input, loaded, resources, timings, links),
      system(discretise(problem)),
      reports(*system),
      memory_mb(system->memory_mb(loaded.estimated_memory_mb)) {
  warn_of_open_inflow(problem);
  warn_of_unresolved_sources(problem);
  // Now, and not after a long run.
  const mesh::Mesh& nodes = system->dofs().mesh;
  if (input.output.exact)
    checked_values(*input.output.exact, nodes.points, nodes.dimension, input.time ? input.time->end : 0,
                   resources.simd);
}

void ScalarSetup::announce() const {
  const casefile::DiscretisationSettings& method = input.discretisation;
  problem.timings.announce(Phase::setup,
                           counted(system->dofs().unknowns(), "unknown") +
                               (method.follows_curves() ? fmt::format(" at order {}", method.order) : ""));
}

double ScalarSetup::check(const std::optional<io::Checkpoint>& start) {
  Discretisation& tried = system->for_dry_run();
  const bool is_stand_in = &tried != system.get();
  std::optional<WithoutReport> quiet;
  if (is_stand_in) quiet.emplace();
  if (input.time) {
    check_transient(tried, *input.time, is_stand_in ? std::nullopt : start);
  } else {
    check_steady(tried);
  }
  return memory_mb * (input.time && !is_stand_in ? 1.3 : 1);
}

nlohmann::ordered_json ScalarSetup::summary_of(const Solution& solution, const mesh::Tallies& tallies) const {
  nlohmann::ordered_json summary = solution_summary(*system, solution, tallies);
  warn_of_narrow_gaps(*system, solution);
  summary.update(reports.summary(solution));
  summary["balance"] = solution.balance.summary();
  return summary;
}

Results ScalarSetup::results_of(const Solution& solution, RunContext& context) {
  problem.timings.announce(
      Phase::solve,
      solve_outcome(solution.convergence, problem.nonlinear() ? solution.nonlinear_iterations : 0));
  return problem.timings.measure(Phase::write, [&] {
    system->drop_solver();
    const mesh::Tallies tallies = system->tallies(solution.u);
    Results results{layout_summary(loaded, tallies, input),
                    system->effort,
                    {{"convergence.csv", convergence_table(solution.convergence)}}};
    results.summary.update(summary_of(solution, tallies));
    results.tables.merge(reports.lines(solution));
    if (input.output.fields && !input.time) results.fields = fields_of(*system, solution);
    if (input.output.matrix && context.folder != nullptr) stage_matrix(*system, solution, *context.folder);
    return results;
  });
}

}  // namespace weft::physics
