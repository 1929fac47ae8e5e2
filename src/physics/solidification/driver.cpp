#include "physics/solidification/driver.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "physics/solidification/alloy.hpp"
#include "physics/solidification/checks.hpp"
#include "physics/solidification/start.hpp"
#include "physics/statistics.hpp"
#include "stars/melt.hpp"

namespace weft {
namespace {

using Json = nlohmann::ordered_json;

class CrystalStepper final : public Stepper {
 public:
  CrystalStepper(const Case& given, const TimeSettings& time, const NodeGrid& grid,
                 const Resources& resources, Course& course)
      : given_(given),
        settings_(given.solidification),
        time_(time),
        grid_(grid),
        comm_(resources.comm),
        timings_(course.timings),
        step_(course.start ? course.start->step : 0),
        melt_(grid.stencil(), alloy_of(settings_, time.step_size()), resources,
              first_nodes(comm_, settings_, grid.mesh(), course.start, resources.simd)),
        history_(course.start ? course.start->list("growth") : std::vector<double>()),
        watch_(comm_, settings_, grid) {
    if (!course.start || step_ == time.steps) measure();
  }

  void advance() override {
    ++step_;
    const bool frame = step_ % given_.output.every == 0 || step_ == time_.steps;
    timings_.measure(Phase::solve, [&] {
      melt_.advance(noise_key(settings_.noise_seed, step_ - 1));
      if (frame) melt_.wait();
    });
    const std::optional<Balancer>& balancer = melt_.balancer();
    if (balancer && balancer->dropped_cpus() && !std::exchange(noticed_, true)) {
      notice(
          "the CPUs get no nodes: with its halos a shared step took {:.3g} ms, and one on the device alone "
          "{:.3g}.",
          1e3 * balancer->shared(), 1e3 * balancer->alone());
    }
    if (frame) timings_.measure(Phase::write, [&] { measure(); });
  }

  std::vector<double> probes() const override { return {}; }
  std::vector<Field> fields() const override {
    std::vector<Field> both;
    both.push_back({"phase", false, 1, field(&NodeState::phase)});
    both.push_back({"concentration", false, 1, field(&NodeState::concentration)});
    return both;
  }
  VertexFields state() const override {
    VertexFields both;
    for (Field& one : fields()) both[one.name] = std::move(one.values);
    return both;
  }
  void keep_histories(Checkpoint::Lists& lists, OutputFolder& folder) const override {
    lists["growth"] = history_.numbers();
    lists["seeds"] = seed_coordinates(settings_);
    folder.stage("growth.csv", history_.csv());
  }
  bool is_brief() const override { return true; }

  Json summary() const {
    Json result{
        {"unknowns", 2 * comm_.sum<GlobalIndex>(grid_.mesh().owned)},
        {"solver", {{"converged", true}, {"iterations", 0}, {"residual", 0.0}, {"method", "forward Euler"}}},
        {"time", {{"end", time_.end}, {"steps", time_.steps}}},
        {"stars", is_square_lattice(given_) ? "lattice" : "general"}};
    result.update(statistics_summary(tally(comm_, grid_.mesh(), field(&NodeState::phase))));
    result["probes"] = Json::array();
    result["concentration"] = statistics(tally(comm_, grid_.mesh(), field(&NodeState::concentration)).cells);
    const auto [liquidus, solidus] = equilibrium_of(settings_.alloy);
    result.update({{"solid_fraction", history_.last().solid_fraction},
                   {"mean_concentration", history_.last().mean_concentration},
                   {"tip", {{"distance", history_.last().tip}, {"speed", history_.tip_speed()}}},
                   {"equilibrium", {{"liquidus", liquidus}, {"solidus", solidus}}}});
    if (const std::optional<Balancer>& balancer = melt_.balancer()) {
      result["balance"] = {{"moves", comm_.max(balancer->moves())},
                           {"cpus_used", !balancer->dropped_cpus()},
                           {"gap", comm_.max(balancer->gap())},
                           {"seconds_alone", balancer->alone()},
                           {"seconds_shared", balancer->shared()}};
    }
    return result;
  }
  Effort effort() const { return melt_.effort(); }

 private:
  /// Refuses a state that has blown up, so that none is ever written.
  Array<double> field(double NodeState::* member) const {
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

  const Case& given_;
  const SolidificationSettings& settings_;
  const TimeSettings& time_;
  const NodeGrid& grid_;
  Comm comm_;
  Timings& timings_;
  Index step_;
  mutable Melt melt_;  ///< looking at it may fetch it from a device
  GrowthHistory history_;
  GrowthWatch watch_;
  bool noticed_ = false;
};

}  // namespace

Json run_solidification(const Case& given, const TimeSettings& time, const NodeGrid& grid,
                        const Resources& resources, Course& course, Effort& effort) {
  const Index steps = time.steps - (course.start ? course.start->step : 0);
  CrystalStepper stepper = course.timings.measure(
      Phase::setup, [&] { return CrystalStepper(given, time, grid, resources, course); });
  const auto nodes = resources.comm.sum<GlobalIndex>(grid.mesh().owned);
  course.timings.announce(Phase::setup, counted(nodes, "node"));
  march(stepper, resources.comm, grid.mesh(), time, given.output, course);
  const double each =
      1e9 * course.timings.slowest(Phase::solve) / static_cast<double>(nodes) / std::max(steps, 1);
  course.timings.announce(Phase::solve, fmt::format("{}, {:.3g} ns a node", counted(steps, "step"), each));
  effort = stepper.effort();
  return course.timings.measure(Phase::write, [&] { return stepper.summary(); });
}

}  // namespace weft
