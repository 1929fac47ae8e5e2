#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "bench/bench_report.hpp"
#include "bench/edge_threading.hpp"
#include "bench/plain_edges.hpp"
#include "mesh/cell.hpp"
#include "physics/euler/problem.hpp"
#include "physics/euler/thin_walls.hpp"
#include "physics/meshing.hpp"
#include "physics/sharing.hpp"

namespace weft::bench {
namespace {

using Json = nlohmann::ordered_json;

// Counted from kernels/euler.h, with an edge's share of the gradients at its ends.
constexpr double flops_per_edge = 247;
constexpr double bytes_per_edge = 2 * sizeof(Index) + sizeof(Point);
constexpr double bytes_per_vertex = sizeof(Point) + 2 * sizeof(flow::Unknowns);

std::span<const double> flattened(std::span<const flow::Unknowns> values) {
  return {reinterpret_cast<const double*>(values.data()), 4 * values.size()};
}

/// An Euler case as `weft run` sets it up, with a flow that is not uniform.
struct FlowBench {
  FlowBench(const casefile::Case& input, const assembly::Resources& resources)
      : timings(resources.comm),
        loaded(physics::load_mesh(resources.comm, input.mesh, timings, physics::flow_distribution(input))),
        problem(input, loaded, resources),
        edges((resources.comm.sum(static_cast<double>(problem.dual.pattern().size())) -
               static_cast<double>(loaded.domain.total_rows)) /
              2) {
    const mesh::Mesh& mesh = loaded.domain.mesh;
    loaded.domain.for_each_row([&](Index row) {
      const double phase = 30 * dot(mesh.points[row], {1, 2, 3}) / mesh.bounds.extent();
      for (int k = 0; k <= mesh.dimension; ++k) problem.residual.state()[row][k] += 0.2 * std::sin(phase + k);
    });
  }

  /// In nanoseconds an edge.
  Timing time(double seconds, const std::function<void()>& pass) const {
    const Timing timing = time_passes(loaded.domain.comm, seconds, pass);
    return {1e9 * timing.best / edges, 1e9 * timing.median / edges};
  }

  Timings timings;
  physics::LoadedMesh loaded;
  physics::FlowProblem problem;
  double edges;
};

Json measure_residual(const assembly::Resources& resources, const BenchRequest& request,
                      const casefile::Case& input) {
  const WithoutReport quiet;
  FlowBench bench(input, resources);
  flow::FlowResidual& residual = bench.problem.residual;
  const Timing timing = bench.time(request.seconds, [&] { residual.evaluate(); });
  const Roofline roofline = measure_roofline(resources.comm, resources.simd);
  const double bytes =
      bytes_per_edge + bytes_per_vertex * static_cast<double>(bench.loaded.domain.total_rows) / bench.edges;
  Json result{{"items", static_cast<GlobalIndex>(bench.edges)}};
  result.update(pass_figures(roofline, {flops_per_edge, bytes}, timing));
  result.update(layout_figures(resources, residual.effort()));
  if (resources.processors == assembly::Processors::cpu) return result;

  flow::FlowResidual on_cpu(bench.problem.dual, bench.problem.model,
                            assembly::Resources(resources.comm, {resources.threads, resources.simd}));
  std::ranges::copy(residual.state(), on_cpu.state().begin());
  const std::span<const flow::Unknowns> found = residual.evaluate();
  result["difference_from_cpu"] =
      resources.comm.max(relative_difference(flattened(found), flattened(on_cpu.evaluate())));
  return result;
}

/// Times loops that leave the other fluxes out, and checks each against the real residual.
class Trials {
 public:
  Trials(const casefile::Case& input, const assembly::Resources& resources, double seconds)
      : bench_(input, resources), seconds_(seconds), vertices_(bench_.loaded.domain.mesh.owned) {
    const std::span<const flow::Unknowns> outflow = bench_.problem.residual.evaluate();
    expected_.assign(outflow.begin(), outflow.end());
    std::iota(vertices_.begin(), vertices_.end(), 0);
  }

  flow::FlowField flow() { return bench_.problem.residual.field(); }

  Json plain(PlainEdges::Numbering numbering, PlainEdges::Layout layout) {
    PlainEdges loops(flow(), numbering, layout);
    const Timing timing = bench_.time(seconds_, [&] { loops.evaluate(); });
    return checked(timing, loops.result());
  }

  Json tuned(const std::function<void(Array<flow::Unknowns>&)>& add_up) {
    Array<flow::Unknowns> outflow(vertices_.size());
    const Timing timing = bench_.time(seconds_, [&] {
      parallel_ranges(count_of(vertices_), [&](int /*thread*/, Index begin, Index end) {
        flow::find_gradients(flow(), std::span(vertices_).subspan(begin, end - begin));
      });
      add_up(outflow);
    });
    return checked(timing, outflow);
  }

 private:
  Json checked(const Timing& timing, Array<flow::Unknowns> outflow) {
    bench_.problem.residual.add_other_fluxes(outflow);
    const double difference = relative_difference(flattened(outflow), flattened(expected_));
    // Thin cells magnify the rounding of the gradients.
    if (difference > (bench_.problem.dual.scheme == flow::FlowScheme::plain ? 1e-12 : 1e-8))
      throw RunError("a variant of the edge loop is off by {:.1e} of the residual.", difference);
    return {{"ns_per_item", timing.best}, {"difference", difference}};
  }

  FlowBench bench_;
  double seconds_;
  Array<Index> vertices_;
  Array<flow::Unknowns> expected_;
};

Json measure_steps(Trials trials) {
  using enum PlainEdges::Numbering;
  using enum PlainEdges::Layout;
  Json steps{{"plain", trials.plain(input, array_of_structs)},
             {"RCM", trials.plain(rcm, array_of_structs)},
             {"struct of arrays", trials.plain(rcm, struct_of_arrays)}};
  const flow::FlowField flow = trials.flow();
  const flow::OwnedEdges edges(flow.dual, 0, flow.dual.domain.mesh.owned);
  for (const bool prefetch : {false, true}) {
    steps[prefetch ? "prefetch" : "SIMD batches"] = trials.tuned([&](Array<flow::Unknowns>& outflow) {
      std::ranges::fill(outflow, flow::Unknowns{});
      flow::add_fluxes(flow, edges.whole, flow::Ends::both, outflow.data(), prefetch);
    });
  }
  return steps;
}

Json measure_threadings(Trials trials) {
  Json rows;
  for (const auto& [name, replication, copies, barriers, add_up] : edge_threadings(trials.flow())) {
    rows[name] = trials.tuned(add_up);
    rows[name].update({{"replication", replication}, {"copies", copies}, {"barriers", barriers}});
  }
  return rows;
}

}  // namespace

void bench_euler(const Comm& comm, const BenchRequest& request, const casefile::Case& input) {
  const assembly::Resources resources(comm, physics::resources_for(input, request.resources));
  const Json result = measure_residual(resources, request, input);
  if (request.json) return print_report(result.dump(2));
  report_bench_title(request, result, "edge");
  report_pass("residual", result, "an edge");
  report_shares(result);
}

void bench_euler_ablation(const Comm& comm, const BenchRequest& request, const casefile::Case& input) {
  if (comm.size() > 1 || request.resources.processors != assembly::Processors::cpu ||
      !input.flow.second_order)
    throw InputError("{}: --ablation takes one rank on the CPU, and second order.", input.file.string());
  Json result;
  {
    const WithoutReport quiet;
    const assembly::Resources all(comm, request.resources);
    result = {{"threads", all.threads}, {"threading", measure_threadings({input, all, request.seconds})}};
    const assembly::Resources one(comm, {1, request.resources.simd});
    result["steps"] = measure_steps({input, one, request.seconds});
  }
  if (request.json) return print_report(result.dump(2));

  report("{:<20}{:>9}{:>9}{:>11}", "on one thread", "ns/edge", "gain", "over plain");
  const double plain = result["steps"]["plain"]["ns_per_item"];
  double before = plain;
  for (const auto& [name, row] : result["steps"].items()) {
    const double time = row["ns_per_item"];
    report("{:<20}{:>9.2f}{:>7.2f} x{:>9.2f} x", name == "plain" ? name : "+ " + name, time,
           std::exchange(before, time) / time, plain / time);
  }
  report("\n{:<20}{:>9}{:>13}{:>8}{:>10}", "on " + counted(result["threads"], "thread"), "ns/edge",
         "edges twice", "copies", "barriers");
  for (const auto& [name, row] : result["threading"].items()) {
    report("{:<20}{:>9.2f}{:>12.1f}%{:>8}{:>10}", name, row["ns_per_item"].get<double>(),
           100 * row["replication"].get<double>(), row["copies"].get<int>(), row["barriers"].get<int>());
  }
}

}  // namespace weft::bench
