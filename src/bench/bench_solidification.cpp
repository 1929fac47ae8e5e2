#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/log.hpp"
#include "bench/bench_report.hpp"
#include "bench/plain_stars.hpp"
#include "physics/sharing.hpp"
#include "physics/solidification/alloy.hpp"
#include "physics/solidification/checks.hpp"
#include "physics/solidification/start.hpp"
#include "stars/melt.hpp"

namespace weft::bench {
namespace {

using Json = nlohmann::ordered_json;

// Counted from kernels/solidification.h. A star's weights and indices stream from memory.
constexpr ItemWork lattice_work{175, 2 * sizeof(stars::NodeState)};
constexpr ItemWork star_work{
    415, 2 * sizeof(stars::NodeState) + stars::star_size * (sizeof(stars::ArmWeights) + sizeof(Index)) + 8};

constexpr int compared_steps = 3;

/// A case as `weft run` sets it up.
struct MeltBench {
  MeltBench(const casefile::Case& input, const assembly::Resources& resources)
      : comm(resources.comm),
        timings(comm),
        grid({input, resources, timings}),
        alloy(physics::alloy_of(input.solidification,
                                input.time.value_or(casefile::TimeSettings{}).step_size())),
        melt(grid.stencil(), alloy, resources,
             physics::first_nodes(comm, input.solidification, grid.mesh(), {}, resources.simd)),
        nodes(comm.sum<double>(grid.mesh().owned)) {
    physics::check_step(comm, input.solidification, grid, alloy.step, resources.simd);
  }

  void advance(int steps) {
    for (int i = 0; i < steps; ++i) melt.advance(stars::noise_key(1, step++));
    melt.wait();
  }

  /// In nanoseconds a node.
  Timing time(double seconds, int steps_in_pass) {
    const Timing timing = time_passes(comm, seconds, [&] { advance(steps_in_pass); });
    return {1e9 * timing.best / steps_in_pass / nodes, 1e9 * timing.median / steps_in_pass / nodes};
  }

  /// On one rank, in the input's order.
  Array<stars::NodeState> in_order() {
    Array<stars::NodeState> ordered(grid.mesh().owned);
    for (Index node = 0; const stars::NodeState& state : melt.nodes())
      ordered[grid.mesh().vertex_ids[node++]] = state;
    return ordered;
  }

  Comm comm;
  Timings timings;
  physics::NodeGrid grid;
  Alloy alloy;
  stars::Melt melt;
  double nodes;
  int step = 0;
};

Json measure_steps(const assembly::Resources& resources, const BenchRequest& request,
                   const casefile::Case& input) {
  const WithoutReport quiet;
  MeltBench bench(input, resources);
  if (resources.processors == assembly::Processors::all) bench.advance(stars::Balancer::steps_to_settle);
  const Timing timing =
      bench.time(request.seconds, resources.processors == assembly::Processors::cpu ? 1 : 20);
  Roofline roofline = resources.processors == assembly::Processors::opencl
                          ? Roofline()
                          : measure_roofline(resources.comm, resources.simd);
  const Roofline own = resources.leads_device() ? measure_roofline(*resources.device(), false) : Roofline();
  roofline.flops += resources.comm.sum(own.flops);
  roofline.bandwidth += resources.comm.sum(own.bandwidth);
  Json result{{"items", static_cast<GlobalIndex>(bench.nodes)}};
  result.update(pass_figures(roofline, physics::is_square_lattice(input) ? lattice_work : star_work, timing));
  result.update(layout_figures(resources, bench.melt.effort()));
  return result;
}

std::span<const double> numbers_of(const Array<stars::NodeState>& nodes) {
  return {&nodes.front().phase, 2 * nodes.size()};
}

Json measure_schemes(const assembly::Resources& resources, const BenchRequest& request,
                     casefile::Case input) {
  const WithoutReport quiet;
  Json rows{{"plain", nullptr}};
  Array<stars::NodeState> start;
  Array<stars::NodeState> expected;
  Alloy alloy{};
  const auto compare = [&](const Array<stars::NodeState>& found) {
    const double difference = relative_difference(numbers_of(found), numbers_of(expected));
    if (difference > 1e-10)
      throw RunError("the schemes differ by {:.1e} after {} steps.", difference, compared_steps);
  };
  for (const bool general : {true, false}) {
    input.solidification.general_stars = general;
    if (!general && !physics::is_square_lattice(input)) break;
    MeltBench bench(input, resources);
    alloy = bench.alloy;
    start = bench.in_order();
    bench.advance(compared_steps);
    general ? static_cast<void>(expected = bench.in_order()) : compare(bench.in_order());
    rows[general ? "general stars" : "lattice"]["ns_per_item"] = bench.time(request.seconds, 1).best;
  }

  Timings timings(resources.comm);
  const PlainStars plain(physics::load_mesh(resources.comm, input.mesh, timings).domain);
  Array<stars::NodeState> next(start.size());
  int step = 0;
  const auto advance = [&] {
    plain.step({alloy, stars::noise_key(1, step++), start.data(), next.data(), resources.simd});
    start.swap(next);
  };
  while (step < compared_steps) advance();
  compare(start);
  rows["plain"]["ns_per_item"] =
      1e9 * time_passes(resources.comm, request.seconds, advance).best / count_of(start);
  return rows;
}

}  // namespace

void bench_solidification(const Comm& comm, const BenchRequest& request, const casefile::Case& input) {
  const Json result = measure_steps(
      assembly::Resources(comm, physics::resources_for(input, request.resources)), request, input);
  if (request.json) return print_report(result.dump(2));
  report_bench_title(request, result, "node");
  report_pass("a time step", result, "a node");
  report_shares(result);
}

void bench_solidification_ablation(const Comm& comm, const BenchRequest& request,
                                   const casefile::Case& input) {
  if (comm.size() > 1 || request.resources.processors != assembly::Processors::cpu)
    throw InputError("{}: --ablation takes one rank on the CPU.", input.file.string());
  const Json rows = measure_schemes(assembly::Resources(comm, {1, request.resources.simd}), request, input);
  if (request.json) return print_report(rows.dump(2));
  report("{:<18}{:>9}{:>12}", "on one thread", "ns/node", "over plain");
  for (const auto& [name, row] : rows.items()) {
    const double time = row["ns_per_item"];
    report("{:<18}{:>9.2f}{:>10.1f} x", name, time, rows["plain"]["ns_per_item"].get<double>() / time);
  }
}

}  // namespace weft::bench
