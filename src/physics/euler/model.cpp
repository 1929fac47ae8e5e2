#include "physics/euler/model.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "flow/steady.hpp"
#include "physics/euler/results.hpp"
#include "physics/euler/thin_walls.hpp"
#include "physics/euler/warnings.hpp"
#include "physics/mesh_summary.hpp"
#include "physics/meshing.hpp"
#include "physics/statistics.hpp"
#include "solve/petsc.hpp"

namespace weft::physics {
namespace {

using Json = nlohmann::ordered_json;

/// The steps so far.
struct History {
  void add(const flow::PseudoStep& step, const Forces& forces) {
    last = step;
    iterations += step.iterations;
    failures += step.taken() ? 0 : 1;
    table += fmt::format("{},{},{},{},{},{},{}\n", step.number, step.residual, forces.lift, forces.drag,
                         step.cfl, step.iterations, forces.moment);
    print_progress(fmt::format("  step {}, CFL {:.3g}: {}", step.number, step.cfl,
                               step.taken() ? fmt::format("residual {:.1e}, lift {:.5f}, drag {:.5f}",
                                                          step.residual, forces.lift, forces.drag)
                                            : "failed, so the next is shorter"));
  }

  flow::PseudoStep last;
  int iterations = 0, failures = 0;
  std::string table = "step,residual,lift,drag,cfl,linear_iterations,moment\n";
};

Json forces_summary(const FlowProblem& problem) {
  const std::vector<Forces> forces = forces_on(problem);
  const auto as_json = [](const Forces& force) {
    return Json{{"lift", force.lift}, {"drag", force.drag}, {"moment", force.moment}};
  };
  Json walls = Json::object();
  for (std::size_t i = 0; i + 1 < forces.size(); ++i) {
    const casefile::Patch& boundary = problem.input.boundaries[i];
    if (boundary.settings.at("type").text == "wall") walls[boundary.name] = as_json(forces[i]);
  }
  return {{"forces", as_json(forces.back())}, {"forces_by_boundary", walls}};
}

class EulerModel final : public Model {
 public:
  explicit EulerModel(const ModelInputs& inputs)
      : timings_(inputs.timings),
        resources_(inputs.resources),
        loaded_(inputs.mesh(flow_distribution(inputs.input))),
        problem_(timings_.measure(Phase::setup, [&] {
          solve::start_petsc(inputs.resources.comm, inputs.input.petsc_options, inputs.petsc_options);
          return std::make_unique<FlowProblem>(inputs.input, loaded_, inputs.resources);
        })) {
    timings_.announce(Phase::setup, counted(problem_->unknowns(), "unknown"));
    warn_of_symmetry(*problem_);
  }

  const mesh::Mesh* output_mesh() const override { return &loaded_.domain.mesh; }

  double check(const std::optional<io::Checkpoint>& /*start*/) override {
    flow::check_steady_flow(problem_->domain, problem_->residual, timings_);
    return loaded_.estimated_memory_mb;
  }

  Results solve(RunContext& /*context*/) override {
    History history;
    flow::SteadyOutcome outcome = march(history);
    if (!outcome.failure.empty() && history.failures > 0 &&
        problem_->dual.scheme == flow::FlowScheme::plain) {
      notice("the flow did not settle in {}, so it starts again with the stabilised scheme.",
             counted(history.last.number, "step"));
      timings_.measure(Phase::setup,
                       [&] { problem_ = std::make_unique<FlowProblem>(*problem_, resources_); });
      history = {};
      outcome = march(history);
    }
    if (!outcome.failure.empty()) throw RunError("{}", outcome.failure);
    timings_.announce(Phase::assemble, counted(history.last.number, "Jacobian"));
    timings_.announce(Phase::solve, fmt::format("{}: {} in {}, residual {:.1e}", outcome.method,
                                                counted(history.iterations, "iteration"),
                                                counted(history.last.number, "step"), history.last.residual));
    warn_of_far_field(*problem_);
    warn_of_losses(*problem_);
    warn_of_sharp_edges(*problem_);
    return timings_.measure(Phase::write, [&] { return results_of(history, outcome.method); });
  }

 private:
  flow::SteadyOutcome march(History& history) {
    const solve::SolverSettings& solver = problem_->input.solver;
    return flow::find_steady_flow(
        problem_->domain, problem_->residual,
        {problem_->settings.cfl, solver.tolerance, solver.max_iterations}, timings_,
        [&](const flow::PseudoStep& step) { history.add(step, forces_on(*problem_).back()); });
  }

  Results results_of(const History& history, const std::string& method) const {
    const partition::Domain& domain = problem_->domain;
    Results results{layout_summary(loaded_, mesh::tally(domain.comm, domain.mesh), problem_->input),
                    problem_->residual.effort(),
                    {{"convergence.csv", history.table}, {"surface.csv", surface_table(*problem_)}}};
    if (problem_->input.output.fields) results.fields = flow_fields(*problem_);

    Json& summary = results.summary;
    summary["unknowns"] = problem_->unknowns();
    summary["solver"] = {{"converged", history.last.residual <= problem_->input.solver.tolerance},
                         {"iterations", history.last.number},
                         {"residual", history.last.residual},
                         {"method", method},
                         {"linear_iterations", history.iterations},
                         {"failed_steps", history.failures},
                         {"stabilised", problem_->dual.scheme == flow::FlowScheme::stabilised}};
    const Array<double> pressure = pressure_of(*problem_);
    summary.update(statistics_summary(mesh::tally(domain.comm, domain.mesh, pressure)));
    summary["probes"] = problem_->probes.read(pressure);
    summary.update(forces_summary(*problem_));
    return results;
  }

  Timings& timings_;
  const assembly::Resources& resources_;
  LoadedMesh loaded_;
  std::unique_ptr<FlowProblem> problem_;
};

}  // namespace

std::unique_ptr<Model> make_euler_model(const ModelInputs& inputs) {
  return std::make_unique<EulerModel>(inputs);
}

}  // namespace weft::physics
