#include "physics/scalar/model.hpp"

#include "base/text.hpp"
#include "physics/scalar/results.hpp"
#include "physics/scalar/setup.hpp"
#include "physics/scalar/steady.hpp"
#include "physics/scalar/transient.hpp"

namespace weft::physics {
namespace {

class ScalarStepper final : public TimeStepper {
 public:
  ScalarStepper(ScalarSetup& setup, Coupling& coupling, const casefile::TimeSettings& time,
                const io::Checkpoint* start)
      : TimeStepper(
            {{setup.system.get(),
              time.from_steady && start == nullptr ? solve_steady(*setup.system)
                                                   : Solution{first_state(*setup.system, start)},
              start}},
            coupling, [&setup](auto solutions) { return setup.reports.history_row(*solutions[0]); }, time),
        system_(*setup.system) {}

  std::vector<double> probes() const override { return system_.probes(solution(0).u); }
  std::vector<io::Field> fields() const override { return fields_of(system_, solution(0)); }
  io::VertexFields state() const override { return state_of(0); }

 private:
  const Discretisation& system_;
};

class ScalarModel final : public Model {
 public:
  explicit ScalarModel(const ModelInputs& inputs) {
    LoadedMesh loaded = inputs.mesh(scalar_distribution(inputs.input, inputs.resources, true));
    inputs.timings.measure(Phase::setup, [&] {
      solve::start_petsc(inputs.resources.comm, inputs.input.petsc_options, inputs.petsc_options);
      setup_ =
          std::make_unique<ScalarSetup>(inputs.input, std::move(loaded), inputs.resources, inputs.timings);
    });
    setup_->announce();
  }

  const mesh::Mesh* output_mesh() const override { return &setup_->system->dofs().mesh; }
  double check(const std::optional<io::Checkpoint>& start) override { return setup_->check(start); }

  Results solve(RunContext& context) override {
    const std::optional<casefile::TimeSettings>& time = setup_->input.time;
    return setup_->results_of(time ? integrate_in_time(*time, context) : solve_steady(*setup_->system),
                              context);
  }

 private:
  Solution integrate_in_time(const casefile::TimeSettings& time, RunContext& context) {
    const Comm& comm = setup_->loaded.domain.comm;
    Coupling alone;
    ScalarStepper stepper = [&] {
      const Interruptible until_first_step(comm);
      return ScalarStepper(*setup_, alone, time, context.start ? &*context.start : nullptr);
    }();
    march(stepper, comm, *output_mesh(), time, setup_->input.output, context);
    context.timings.announce(Phase::assemble,
                             counted(stepper.solution(0).convergence.preconditioners, "preconditioner"));
    return stepper.solution(0);
  }

  std::unique_ptr<ScalarSetup> setup_;
};

}  // namespace

std::unique_ptr<Model> make_scalar_model(const ModelInputs& inputs) {
  return std::make_unique<ScalarModel>(inputs);
}

}  // namespace weft::physics
