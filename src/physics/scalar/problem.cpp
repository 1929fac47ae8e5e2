#include "physics/scalar/problem.hpp"

#include <cmath>

#include "physics/scalar/diagnosis.hpp"
#include "solve/algebra.hpp"

namespace weft {

Problem::Problem(const Case& the_case, LoadedMesh& loaded, const Resources& the_resources,
                 Timings& the_timings)
    : given(the_case),
      domain(loaded.domain),
      bodies(loaded.bodies),
      resources(the_resources),
      timings(the_timings),
      labels(assign_patches(given, loaded.domain, resources.simd)),
      terms(make_terms(given.equation, domain.mesh, labels, given.time.has_value())),
      fixed(domain, labels, resources.simd),
      probes(locate_probes(given.output, domain.comm, domain.mesh)),
      flow(given.equation.flow ? load_vertex_field(domain, *given.equation.flow, given.mesh)
                               : Array<Point>()),
      assembler_(resources.assembler(domain, symmetric())) {}

Assembler& Problem::assembler() const {
  if (!assembler_) assembler_ = resources.assembler(domain, symmetric());
  return *assembler_;
}

LinearSolver Problem::solver(Array<std::uint8_t> fixed_vertices, Values matrix) const {
  const bool beside_assembly = given.time || nonlinear();
  return {domain,
          given.solver,
          symmetric(),
          std::move(fixed_vertices),
          std::move(matrix),
          {resources.solver_device(), resources.solver_memory() / (beside_assembly ? 2 : 1)}};
}

State Problem::state(double time, std::span<const double> u, std::span<const double> rate) const {
  return {time, nonlinear() ? u : std::span<const double>(), rate, flow};
}

// A bad coefficient reaches the diagonal or the load of every row that its element touches.
void Problem::assemble(const WeakForm& form, const State& at, std::span<double> matrix,
                       std::span<double> load) const {
  effort = timings.measure(Phase::assemble, [&] { return assembler().assemble(form, at, matrix, load); });
  domain.for_each_row([&](Index row) {
    if (!std::isfinite(matrix[diagonal_place(domain.pattern, row)] + load[row]))
      blame_coefficient(domain.mesh, labels, at, row);
  });
  domain.comm.sync();
}

}  // namespace weft
