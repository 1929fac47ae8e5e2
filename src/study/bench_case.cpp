#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "study/bench_setup.hpp"
#include "study/flop_count.hpp"

namespace weft {
namespace {

struct Work {
  double flops = 0, bytes = 0;
};

/// The least that any assembly must do: each cell's kernel once, and one pass over the connectivity, the
/// coordinates, the matrix and the load. Formulas in the coefficients are not counted.
Work least_work(const Problem& problem) {
  const Mesh& mesh = problem.domain.mesh;
  const WeakForm& form = problem.terms.steady;
  Work work{0, static_cast<double>(sizeof(double) * problem.domain.pattern.size() +
                                   (sizeof(Point) + sizeof(double)) * mesh.owned)};
  for (const Block<Index>& block : mesh.cells()) {
    std::vector<double> cells(form.integrands.size(), 0.0);
    for (Index cell = 0; cell < block.size(); ++cell)
      cells[form.of_label[block.labels[cell]]] += mesh.owns(block[cell]) ? 1 : 0;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (cells[i] == 0) continue;
      const CompiledIntegrand integrand(form.integrands[i], 0);
      work.flops +=
          cells[i] * count_flops(integrand.form, block.shape, integrand.order_for(block.shape) == CLOSED_FORM,
                                 integrand.options);
      work.bytes += cells[i] * block.corners() * sizeof(Index);
    }
  }
  return {problem.domain.comm.sum(work.flops), problem.domain.comm.sum(work.bytes)};
}

nlohmann::ordered_json measure(const Comm& comm, const BenchRequest& request) {
  const WithoutReport quiet;
  const Case given = load_case(comm, request.case_file, request.overrides);
  const Resources resources(comm, request.resources);
  BenchSetup setup(given, resources);
  const Timing timing = setup.time(setup.problem.assembler(), request.seconds);
  const double cells = setup.tallies.cells.elements;
  Work work = least_work(setup.problem);

  // A pass on a device ends with a copy to the host, and the bus is then the bound.
  Roofline roofline{std::numeric_limits<double>::infinity(), 0};
  if (resources.uses_device()) {
    work.bytes = comm.sum(static_cast<double>(sizeof(double) * (setup.matrix.size() + setup.load.size())));
    roofline.bandwidth = comm.sum(static_cast<double>(sizeof(double) * setup.matrix.size())) /
                         time_passes(comm, 0.1, resources.copy_from_device(setup.matrix)).best;
  } else {
    roofline = measure_roofline(comm, resources.simd);
  }
  const double bound = 1e9 * roofline.seconds_for(work.flops, work.bytes) / cells;
  return {{"items", static_cast<GlobalIndex>(cells)},
          {"ns_per_item", timing.best},
          {"median_ns_per_item", timing.median},
          {"roofline_fraction", bound / timing.best},
          {"flops_per_item", work.flops / cells},
          {"bytes_per_item", work.bytes / cells},
          {"peak_gflops", roofline.flops / 1e9},
          {"bandwidth_gb_per_s", roofline.bandwidth / 1e9},
          {"ranks", comm.size()},
          {"threads", resources.threads},
          {"simd", name_of(resources.simd)},
          {"device", resources.device_name()}};
}

}  // namespace

void bench_case(const Comm& comm, const BenchRequest& request) {
  const nlohmann::ordered_json result = measure(comm, request);
  if (request.json) return print_report(result.dump(2));
  const auto number = [&](const char* key) { return result[key].get<double>(); };
  report("{}: {} on {} x {}, {}", request.case_file.string(), counted(result["items"], "cell"),
         counted(comm.size(), "rank"), counted(result["threads"], "thread"),
         result[request.resources.opencl ? "device" : "simd"].get<std::string>());
  report("matrix and load   {:.2f} ns a cell at best, median {:.2f}", number("ns_per_item"),
         number("median_ns_per_item"));
  report("roofline          {:.0f}%, of {:.0f} bytes a cell at {:.1f} GB/s{}",
         100 * number("roofline_fraction"), number("bytes_per_item"), number("bandwidth_gb_per_s"),
         request.resources.opencl ? " over the bus"
                                  : fmt::format(" and {:.0f} flops at {:.0f} Gflop/s",
                                                number("flops_per_item"), number("peak_gflops")));
}

}  // namespace weft
