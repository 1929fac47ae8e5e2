#include "physics/coupled/model.hpp"

#include <fmt/ranges.h>

#include "base/signals.hpp"
#include "base/subject.hpp"
#include "base/text.hpp"
#include "physics/coupled/transient.hpp"
#include "physics/scalar/results.hpp"

namespace weft::physics {
namespace {

class CoupledModel final : public Model {
 public:
  explicit CoupledModel(const ModelInputs& inputs) : coupled_(inputs), comm_(inputs.resources.comm) {
    if (inputs.input.time) refuse_transient_flow(coupled_.members);
  }

  const mesh::Mesh* output_mesh() const override { return &coupled_.output().dofs().mesh; }

  double check(const std::optional<io::Checkpoint>& start) override {
    std::vector<std::string> unchecked;
    for (Member* member : coupled_.members) {
      const WithoutReport quiet;
      if (start && member->input.time) start->field(member->input.name + ".u");
      member->producers.empty() ? about(member->input.name, [&] { member->check(); })
                                : unchecked.push_back(member->input.name);
    }
    if (!unchecked.empty())
      notice("only a run can check the values of the formulas of {}, which use other fields.",
             listed(unchecked));
    return coupled_.output().estimated_memory_mb();
  }

  Results solve(RunContext& context) override {
    const std::optional<casefile::TimeSettings>& time = coupled_.input.time;
    nlohmann::ordered_json found;
    if (time) {
      std::optional<Interruptible> until_first_step(comm_);
      CoupledStages stages(coupled_, context.start ? &*context.start : nullptr);
      until_first_step.reset();
      found["time"] = integrate_in_time(coupled_, stages, context);
      iterations_ = stages.iterations();
    } else {
      solve_steady();
    }
    return context.timings.measure(Phase::write, [&] {
      Results results = coupled_.results(time ? time->end : 0);
      if (time) results.summary.update(found);
      announce_solves(results.summary, context.timings);
      if (coupled_.input.output.fields && !time) results.fields = coupled_.fields();
      return results;
    });
  }

 private:
  void solve_steady() {
    for (Group& group :
         schedule_of(coupled_.members, coupled_.symbols, [](const Member& /*member*/) { return true; })) {
      group.solve(coupled_.input.nonlinear.max_iterations);
      group.judge();
      iterations_ += group.iterations();
      for (Member* member : group.members()) member->freeze();
    }
  }

  /// The case's own "solver" is the sum of its fields'.
  void announce_solves(nlohmann::ordered_json& summary, Timings& timings) const {
    std::vector<std::string> lines;
    int iterations = 0;
    bool converged = true;
    for (const Member* member : coupled_.members) {
      const std::string& name = member->input.name;
      const solve::Convergence convergence = member->convergence();
      const int nonlinear =
          (name.empty() ? summary : summary["fields"][name])["solver"]["nonlinear_iterations"];
      lines.push_back((name.empty() ? "" : name + ": ") + solve_outcome(convergence, nonlinear));
      iterations += convergence.iterations;
      converged &= convergence.met_tolerance;
    }
    if (iterations_ > 0) lines.push_back(counted(iterations_, "iteration") + " between the fields");
    if (!summary.contains("solver"))
      summary["solver"] = {
          {"converged", converged}, {"iterations", iterations}, {"coupling_iterations", iterations_}};
    timings.announce(Phase::assemble, "");
    timings.announce(Phase::solve, fmt::format("{}", fmt::join(lines, "\n" + std::string(23, ' '))));
  }

  CoupledCase coupled_;
  Comm comm_;
  int iterations_ = 0;
};

}  // namespace

std::unique_ptr<Model> make_coupled_model(const ModelInputs& inputs) {
  return std::make_unique<CoupledModel>(inputs);
}

}  // namespace weft::physics
