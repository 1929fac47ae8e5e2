#include "bench/bench_vector.hpp"

#include <nlohmann/json.hpp>

#include "base/log.hpp"
#include "bench/bench_report.hpp"
#include "physics/coupled/coupled_case.hpp"
#include "physics/vector/member.hpp"

namespace weft::bench {

// Its bound is one pass over the matrix, since its arithmetic is not counted.
void bench_vector(const Comm& comm, const BenchRequest& request, const casefile::Case& input) {
  if (input.members.size() != 1 || input.members[0].physics == casefile::Physics::scalar)
    throw InputError("{}: weft bench times one field. Make that the case's [equation].", input.file.string());
  nlohmann::ordered_json result;
  {
    const WithoutReport quiet;
    const assembly::Resources resources(comm, request.resources);
    Timings timings(comm);
    const physics::CoupledCase coupled({input, resources, timings});
    auto& field = dynamic_cast<physics::VectorMember&>(*coupled.members[0]);
    field.check();
    const Timing whole = time_passes(comm, request.seconds, [&] {
      field.assemble_matrix();
      field.defect();
    });
    const double cells = mesh::tally(comm, field.dofs().mesh).cells.elements;
    const double bytes = comm.sum(static_cast<double>(sizeof(double) * field.map().pattern.size())) *
                         field.map().block_size * field.map().block_size;
    result = {{"items", static_cast<GlobalIndex>(cells)}, {"unknowns", field.map().unknowns()}};
    result.update(pass_figures(measure_roofline(comm, resources.simd), {0, bytes / cells},
                               {1e9 * whole.best / cells, 1e9 * whole.median / cells}));
    result.update(layout_figures(resources, field.effort));
  }
  if (request.json) return print_report(result.dump(2));
  report_bench_title(request, result, "cell");
  report_pass("matrix and load", result, "a cell");
}

}  // namespace weft::bench
