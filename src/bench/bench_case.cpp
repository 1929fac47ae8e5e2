#include <nlohmann/json.hpp>

#include "assembly/cpu_assembler.hpp"
#include "assembly/device/assembler.hpp"
#include "bench/bench_report.hpp"
#include "bench/bench_setup.hpp"
#include "bench/bench_vector.hpp"
#include "bench/flop_count.hpp"
#include "physics/sharing.hpp"

namespace weft::bench {
namespace {

using Json = nlohmann::ordered_json;

struct Work {
  double flops = 0, bytes = 0;
};

/// The least that any assembly must do: each cell's kernel once, and one pass over the connectivity, the
/// coordinates, the matrix and the load. Formulas in the coefficients are not counted.
Work least_work(const physics::Problem& problem) {
  const mesh::Mesh& mesh = problem.geometry().mesh;
  const assembly::WeakForm& form = problem.terms.steady;
  Work work{0, static_cast<double>(sizeof(double) * problem.geometry().pattern.size() +
                                   (sizeof(Point) + sizeof(double)) * mesh.owned)};
  for (const mesh::Block<Index>& block : mesh.cells()) {
    std::map<std::pair<int, bool>, double> cells;  // by integrand, and whether they are curved
    for (Index cell = 0; cell < block.size(); ++cell)
      cells[{form.of_label[block.labels[cell]], block.is_curved(cell)}] += mesh.owns(block[cell]) ? 1 : 0;
    for (const auto& [kind, count] : cells) {
      const assembly::CompiledIntegrand integrand(form.integrands[kind.first], 0, block.order);
      const LoopOrder loops = integrand.order_for(block.shape, kind.second);
      work.flops += count * count_flops(is_simplex(block.shape) ? integrand.form : integrand.form_for(loops),
                                        block.shape, loops == CLOSED_FORM, integrand.options, block.order);
      work.bytes += count * block.nodes() * sizeof(Index);
    }
  }
  return {problem.domain.comm.sum(work.flops), problem.domain.comm.sum(work.bytes)};
}

/// The last pass's rows, with the median times of the passes that had them.
assembly::Effort typical_effort(std::vector<assembly::Effort> efforts) {
  assembly::Effort typical = efforts.back();
  std::erase_if(efforts,
                [&](const assembly::Effort& effort) { return effort.device.rows != typical.device.rows; });
  for (assembly::Effort::Side assembly::Effort::* side :
       {&assembly::Effort::cpu, &assembly::Effort::device}) {
    std::ranges::sort(efforts, {}, [&](const assembly::Effort& effort) { return (effort.*side).seconds; });
    (typical.*side).seconds = (efforts[efforts.size() / 2].*side).seconds;
  }
  return typical;
}

/// Where the ranks have weights, those from the sample are corrected by the times on the mesh itself, until
/// the ranks finish together. The ranks on the CPU keep one weight, so that a moment's noise on one core does
/// not reshape the partition.
std::pair<std::unique_ptr<BenchSetup>, Timing> time_balanced(const casefile::Case& input,
                                                             const assembly::Resources& resources,
                                                             double duration) {
  const Comm& comm = resources.comm;
  physics::Distribution distribution = physics::scalar_distribution(input, resources, false);
  for (int round = 0;; ++round) {
    auto setup = std::make_unique<BenchSetup>(input, resources, distribution);
    const Timing timing = setup->time(setup->system.assembler(), duration);
    const assembly::Effort effort = typical_effort(setup->efforts);
    double seconds = std::max(effort.cpu.seconds, effort.device.seconds);
    double rows = setup->loaded.domain.mesh.owned;
    const bool on_cpu = resources.device() == nullptr;
    const double cpu_seconds = comm.max(on_cpu ? seconds : 0);
    const double cpu_rows = comm.sum(on_cpu ? rows : 0) / std::max(1, comm.sum(on_cpu ? 1 : 0));
    if (on_cpu) std::tie(seconds, rows) = std::pair(cpu_seconds, cpu_rows);
    if (!distribution.weight || round == 5 || comm.any(rows == 0) ||
        comm.max(seconds) < 1.04 * comm.min(seconds))
      return {std::move(setup), timing};
    distribution.weight = [rate = rows / seconds](Shape /*shape*/, double /*cells*/) { return rate; };
  }
}

/// Bytes a second from all devices to the hosts' arrays, all at once.
double bus_bandwidth(const assembly::Resources& resources, std::span<double> target) {
  device::Device* device = resources.device();
  const auto bytes = std::as_writable_bytes(
      target.first(device == nullptr ? 0 : std::min<std::size_t>(target.size(), 1 << 23)));
  const device::Buffer buffer = device == nullptr ? device::Buffer() : device->upload(bytes);
  const Timing timing = time_passes(resources.comm, 0.1, [&] {
    if (device == nullptr) return;
    device->queue(0).read(buffer, 0, bytes);
    device->queue(0).finish();
  });
  return resources.comm.sum(static_cast<double>(bytes.size())) / timing.best;
}

Json against(const Roofline& roofline, const Work& work, const Timing& timing, double cells) {
  return pass_figures(roofline, {work.flops / cells, work.bytes / cells}, timing);
}

/// The same pass without its copy to the host.
Json left_on_device(BenchSetup& setup, assembly::DeviceAssembler& assembler, double seconds) {
  const assembly::Resources& resources = setup.problem.resources;
  const Timing timing = setup.per_cell(time_passes(
      resources.comm, seconds, [&] { assembler.assemble(setup.problem.terms.steady, setup.state, {}, {}); }));
  const Roofline own = resources.leads_device() ? measure_roofline(*resources.device(), false) : Roofline();
  Json result = against({resources.comm.sum(own.flops), resources.comm.sum(own.bandwidth)},
                        least_work(setup.problem), timing, setup.tallies.cells.elements);
  result["resident"] = !resources.comm.any(assembler.streams());
  return result;
}

/// From the CPU's matrix and load, over their largest entries.
double difference_from_cpu(const BenchSetup& setup) {
  const physics::Problem& problem = setup.problem;
  Array<double> matrix(setup.matrix.size());
  Array<double> load(setup.load.size());
  assembly::CpuAssembler(problem.geometry(), problem.resources.simd, problem.symmetric())
      .assemble(problem.terms.steady, setup.state, matrix, load);
  return problem.domain.comm.max(
      std::max(relative_difference(setup.matrix, matrix), relative_difference(setup.load, load)));
}

Json measure_case(const Comm& comm, const BenchRequest& request, const casefile::Case& input) {
  const WithoutReport quiet;
  const assembly::Resources resources(comm, request.resources);
  const auto [setup, timing] = time_balanced(input, resources, request.seconds);
  const double cells = setup->tallies.cells.elements;
  Json result{{"items", static_cast<GlobalIndex>(cells)}};
  if (resources.processors != assembly::Processors::cpu)
    result["difference_from_cpu"] = difference_from_cpu(*setup);

  // A pass on a device ends with a copy to the host, and the bus is then its bound. Beside the CPUs, that
  // copy goes into the same memory as their work, so theirs is the bound.
  if (resources.processors == assembly::Processors::opencl) {
    const Work copy{0, comm.sum(static_cast<double>(setup->matrix.size_bytes() + setup->load.size_bytes()))};
    result.update(against({std::numeric_limits<double>::infinity(), bus_bandwidth(resources, setup->matrix)},
                          copy, timing, cells));
    // With inlets or about an axis, the matrix never stays on the device.
    if (auto* assembler = dynamic_cast<assembly::DeviceAssembler*>(&setup->system.assembler())) {
      result["on_device"] = left_on_device(*setup, *assembler, request.seconds);
      for (const auto& [kernel, variant] : assembler->variants()) result["variants"][kernel] = variant.text();
    }
  } else {
    result.update(against(measure_roofline(comm, resources.simd), least_work(setup->problem), timing, cells));
  }
  result.update(layout_figures(resources, typical_effort(setup->efforts)));
  return result;
}

}  // namespace

void bench_case(const Comm& comm, const BenchRequest& request) {
  const casefile::Case input = casefile::load_case(comm, request.case_file, request.overrides);
  if (input.physics == casefile::Physics::euler) return bench_euler(comm, request, input);
  if (input.physics == casefile::Physics::solidification) return bench_solidification(comm, request, input);
  if (input.physics == casefile::Physics::coupled) return bench_vector(comm, request, input);
  if (input.discretisation.discontinuous) return bench_dg(comm, request, input);
  if (input.solver.method == solve::SolverMethod::multigrid && input.discretisation.order == 1)
    return bench_multigrid(comm, request, input);
  const Json result = measure_case(comm, request, input);
  if (request.json) return print_report(result.dump(2));
  report_bench_title(request, result, "cell");
  report_pass("matrix and load", result, "a cell");
  if (result.contains("on_device")) report_pass("left on device", result["on_device"], "a cell");
  const Json variants = result.value("variants", Json::object());
  for (const auto& [kernel, variant] : variants.items()) report("{}: {}", kernel, variant.get<std::string>());
  report_shares(result);
}

}  // namespace weft::bench
