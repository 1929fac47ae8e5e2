#include "physics/scalar/model.hpp"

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

class ScalarModel final : public Model {
 public:
  explicit ScalarModel(const ModelInputs& inputs)
      : input_(inputs.input),
        timings_(inputs.timings),
        loaded_(inputs.mesh(scalar_distribution(input_, inputs.resources, true))) {
    timings_.measure(Phase::setup, [&] {
      solve::start_petsc(inputs.resources.comm, input_.petsc_options, inputs.petsc_options);
      problem_ = std::make_unique<Problem>(input_, loaded_, inputs.resources, timings_);
      system_ = discretise(*problem_);
      reports_ = std::make_unique<Reports>(*system_);
      warn_of_open_inflow(*problem_);
      warn_of_unresolved_sources(*problem_);
    });
    memory_mb_ = system_->memory_mb(loaded_.estimated_memory_mb);
    const casefile::DiscretisationSettings& method = input_.discretisation;
    timings_.announce(Phase::setup,
                      counted(system_->dofs().unknowns(), "unknown") +
                          (method.follows_curves() ? fmt::format(" at order {}", method.order) : ""));

    // Now, and not after a long run.
    const mesh::Mesh& mesh = system_->dofs().mesh;
    if (input_.output.exact)
      checked_values(*input_.output.exact, mesh.points, mesh.dimension, input_.time ? input_.time->end : 0,
                     inputs.resources.simd);
  }

  const mesh::Mesh* output_mesh() const override { return &system_->dofs().mesh; }

  double check(const std::optional<io::Checkpoint>& start) override {
    Discretisation& tried = system_->for_dry_run();
    const bool is_stand_in = &tried != system_.get();
    std::optional<WithoutReport> quiet;
    if (is_stand_in) quiet.emplace();
    if (input_.time) {
      check_transient(tried, *input_.time, is_stand_in ? std::nullopt : start);
    } else {
      check_steady(tried);
    }
    return memory_mb_ * (input_.time && !is_stand_in ? 1.3 : 1);
  }

  Results solve(RunContext& context) override {
    const Solution solution = input_.time ? integrate_in_time(*input_.time, context) : solve_steady(*system_);
    timings_.announce(Phase::solve, solve_outcome(solution.convergence,
                                                  problem_->nonlinear() ? solution.nonlinear_iterations : 0));
    return timings_.measure(Phase::write, [&] {
      system_->drop_solver();
      const mesh::Tallies tallies = system_->tallies(solution.u);
      Results results{layout_summary(loaded_, tallies, input_),
                      system_->effort,
                      {{"convergence.csv", convergence_table(solution.convergence)}}};
      results.summary.update(solution_summary(*system_, solution, tallies));
      warn_of_narrow_gaps(*system_, solution);
      results.summary.update(reports_->summary(solution));
      results.summary["balance"] = solution.balance.summary();
      results.tables.merge(reports_->lines(solution));
      if (input_.output.fields && !input_.time) results.fields = fields_of(*system_, solution);
      if (input_.output.matrix && context.folder != nullptr) stage_matrix(solution, *context.folder);
      return results;
    });
  }

 private:
  Solution integrate_in_time(const casefile::TimeSettings& time, RunContext& context) {
    TimeStepper stepper = [&] {
      const Interruptible until_first_step(loaded_.domain.comm);
      return TimeStepper(*system_, *reports_, time, context.start);
    }();
    march(stepper, loaded_.domain.comm, system_->dofs().mesh, time, input_.output, context);
    timings_.announce(Phase::assemble,
                      counted(stepper.solution().convergence.preconditioners, "preconditioner"));
    return stepper.solution();
  }

  void stage_matrix(const Solution& solution, io::OutputFolder& folder) {
    Array<double> load(system_->dofs().owned_size());
    const auto matrix = system_->assemble_apart({solution.time, solution.u.values, solution.rate}, load);
    io::write_matrix_market(
        system_->dofs(), [&](std::size_t place) { return matrix->block(place); }, folder.stage("matrix.mtx"));
    io::write_vector_market(system_->dofs(), load, folder.stage("rhs.mtx"));
  }

  const casefile::Case& input_;
  Timings& timings_;
  LoadedMesh loaded_;
  std::unique_ptr<Problem> problem_;
  std::unique_ptr<Discretisation> system_;
  std::unique_ptr<Reports> reports_;
  double memory_mb_ = 0;
};

}  // namespace

std::unique_ptr<Model> make_scalar_model(const ModelInputs& inputs) {
  return std::make_unique<ScalarModel>(inputs);
}

}  // namespace weft::physics
