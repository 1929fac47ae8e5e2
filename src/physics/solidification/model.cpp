#include "physics/solidification/model.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "physics/solidification/alloy.hpp"
#include "physics/solidification/checks.hpp"
#include "physics/solidification/start.hpp"
#include "physics/statistics.hpp"
#include "stars/device_side.hpp"
#include "stars/melt.hpp"

namespace weft::physics {
namespace {

using Json = nlohmann::ordered_json;

class CrystalStepper final : public Stepper {
 public:
  CrystalStepper(const casefile::Case& input, const casefile::TimeSettings& time, const NodeGrid& grid,
                 const assembly::Resources& resources, RunContext& context)
      : input_(input),
        settings_(input.solidification),
        time_(time),
        grid_(grid),
        comm_(resources.comm),
        timings_(context.timings),
        step_(context.start ? context.start->step : 0),
        melt_(grid.stencil(), alloy_of(settings_, time.step_size()), resources,
              first_nodes(comm_, settings_, grid.mesh(), context.start, resources.simd)),
        history_(context.start ? context.start->list("growth") : std::vector<double>()),
        watch_(comm_, settings_, grid) {
    if (!context.start || step_ == time.steps) measure();
  }

  void advance() override {
    ++step_;
    const bool frame = step_ % input_.output.every == 0 || step_ == time_.steps;
    timings_.measure(Phase::solve, [&] {
      melt_.advance(stars::noise_key(settings_.noise_seed, step_ - 1));
      if (frame) melt_.wait();
    });
    const std::optional<stars::Balancer>& balancer = melt_.balancer();
    if (balancer && balancer->dropped_cpus() && !std::exchange(noticed_, true)) {
      notice(
          "the CPUs get no nodes: with its halos a shared step took {:.3g} ms, and one on the device alone "
          "{:.3g}.",
          1e3 * balancer->shared(), 1e3 * balancer->alone());
    }
    if (frame) timings_.measure(Phase::write, [&] { measure(); });
  }

  Instant now() const override {
    return {step_, time_.at(step_), time_.step_size(), false, step_ == time_.steps};
  }
  std::vector<double> probes() const override { return {}; }
  std::vector<io::Field> fields() const override {
    std::vector<io::Field> both;
    both.push_back({"phase", false, 1, field(&stars::NodeState::phase)});
    both.push_back({"concentration", false, 1, field(&stars::NodeState::concentration)});
    return both;
  }
  io::VertexFields state() const override {
    io::VertexFields both;
    for (io::Field& one : fields()) both[one.name] = std::move(one.values);
    return both;
  }
  io::Checkpoint::Lists lists() const override {
    return {{"growth", history_.numbers()}, {"seeds", seed_coordinates(settings_)}};
  }
  GrowingTable table() const override { return history_.table(); }
  bool is_brief() const override { return true; }

  Json summary() const {
    Json result{{"unknowns", 2 * comm_.sum<GlobalIndex>(grid_.mesh().owned)},
                {"solver",
                 {{"converged", !watch_.saw_overshoot()},
                  {"iterations", 0},
                  {"residual", 0.0},
                  {"method", "forward Euler"}}},
                {"time", {{"end", time_.end}, {"steps", time_.steps}}},
                {"stars", is_square_lattice(input_) ? "lattice" : "general"}};
    result.update(statistics_summary(mesh::tally(comm_, grid_.mesh(), field(&stars::NodeState::phase))));
    result["probes"] = Json::array();
    result["concentration"] =
        statistics(mesh::tally(comm_, grid_.mesh(), field(&stars::NodeState::concentration)).cells);
    const auto [liquidus, solidus] = equilibrium_of(settings_.alloy);
    result.update({{"solid_fraction", history_.last().solid_fraction},
                   {"mean_concentration", history_.last().mean_concentration},
                   {"tip", {{"distance", history_.last().tip}, {"speed", history_.tip_speed()}}},
                   {"equilibrium", {{"liquidus", liquidus}, {"solidus", solidus}}}});
    if (const std::optional<stars::Balancer>& balancer = melt_.balancer()) {
      result["balance"] = {{"moves", comm_.max(balancer->moves())},
                           {"cpus_used", !balancer->dropped_cpus()},
                           {"gap", comm_.max(balancer->gap())},
                           {"seconds_alone", balancer->alone()},
                           {"seconds_shared", balancer->shared()}};
    }
    return result;
  }
  assembly::Effort effort() const { return melt_.effort(); }

 private:
  /// Refuses a state that has blown up, so that none is ever written.
  Array<double> field(double stars::NodeState::* member) const {
    Array<double> values = grid_.field(melt_.nodes(), member);
    double worst = 0;
#pragma omp parallel for reduction(max : worst)
    for (const double value : values) worst = std::max(worst, std::abs(value - 0.5) < 1 ? 0.0 : 1.0);
    if (comm_.max(worst) > 0) blow_up();
    return values;
  }

  void measure() {
    const Growth growth = measure_growth(comm_, grid_, settings_, time_.at(step_), melt_.nodes());
    if (!std::isfinite(growth.solid_fraction + growth.mean_concentration)) blow_up();
    history_.add(growth);
    watch_.look_at(melt_.nodes(), history_);
  }

  [[noreturn]] void blow_up() const {
    throw RunError(
        "the fields have blown up by step {}, t = {:g}. Use a shorter time.step, or a finer and more even "
        "mesh, and check that the alloy is in SI units.",
        step_, time_.at(step_));
  }

  const casefile::Case& input_;
  const casefile::SolidificationSettings& settings_;
  const casefile::TimeSettings& time_;
  const NodeGrid& grid_;
  Comm comm_;
  Timings& timings_;
  Index step_;
  mutable stars::Melt melt_;  ///< looking at it may fetch it from a device
  GrowthHistory history_;
  GrowthWatch watch_;
  bool noticed_ = false;
};

class SolidificationModel final : public Model {
 public:
  explicit SolidificationModel(const ModelInputs& inputs)
      : input_(inputs.input), resources_(inputs.resources), grid_(inputs) {
    if (!inputs.petsc_options.empty())
      notice("solidification does not use PETSc, so its options have no effect.");
  }

  const mesh::Mesh* output_mesh() const override { return &grid_.mesh(); }

  double check(const std::optional<io::Checkpoint>& start) override {
    safe_step();
    first_nodes(resources_.comm, input_.solidification, grid_.mesh(), start, resources_.simd);
    if (resources_.device() != nullptr)
      stars::DeviceSide::require_room(grid_.stencil(), *resources_.device(), resources_.device_memory());
    return grid_.memory_mb();
  }

  Results solve(RunContext& context) override {
    const Comm& comm = resources_.comm;
    Timings& timings = context.timings;
    const casefile::TimeSettings time = input_.time.value_or(casefile::TimeSettings{});
    const double longest_step = safe_step();
    const Index steps = time.steps - (context.start ? context.start->step : 0);
    CrystalStepper stepper = timings.measure(
        Phase::setup, [&] { return CrystalStepper(input_, time, grid_, resources_, context); });
    const auto nodes = comm.sum<GlobalIndex>(grid_.mesh().owned);
    timings.announce(Phase::setup, counted(nodes, "node"));

    march(stepper, comm, grid_.mesh(), time, input_.output, context);
    const double each = 1e9 * timings.slowest(Phase::solve) / static_cast<double>(nodes) / std::max(steps, 1);
    timings.announce(Phase::solve, fmt::format("{}, {:.3g} ns a node", counted(steps, "step"), each));
    return timings.measure(Phase::write, [&] {
      Results results{grid_.summary(), stepper.effort()};
      results.summary.update(stepper.summary());
      results.summary["time"]["safe_step"] = longest_step;
      return results;
    });
  }

 private:
  /// Refuses a longer one. A restart may have changed the step since the model was made.
  double safe_step() const {
    return check_step(resources_.comm, input_.solidification, grid_,
                      input_.time.value_or(casefile::TimeSettings{}).step_size(), resources_.simd);
  }

  const casefile::Case& input_;
  const assembly::Resources& resources_;
  NodeGrid grid_;
};

}  // namespace

std::unique_ptr<Model> make_solidification_model(const ModelInputs& inputs) {
  return std::make_unique<SolidificationModel>(inputs);
}

}  // namespace weft::physics
