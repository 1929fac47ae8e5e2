#include "physics/scalar/enclosure_check.hpp"

#include <numeric>

#include "base/warnings.hpp"
#include "fem/sampling.hpp"
#include "physics/scalar/range.hpp"
#include "physics/scalar/results.hpp"

namespace weft::physics {
namespace {

/// The integral of grad u . K grad u.
double dissipation_by_conduction(const Discretisation& system, const Solution& solution) {
  const mesh::Mesh& mesh = system.dofs().mesh;
  fem::Formulas formulas = flux_formulas(mesh, system.problem.labels);
  formulas.width = 1;
  for (std::vector<expression::Expression>& flux : formulas.of_label) {
    if (flux.empty()) continue;
    expression::Expression sum;
    for (int d = 0; d < mesh.dimension; ++d) sum = sum - flux[d] * fem::gradient_of_u(d);
    flux = {sum};
  }
  const std::vector<double> parts = fem::integrate(
      system.dofs().comm, {mesh, solution.u.values, solution.time, system.problem.resources.simd}, formulas,
      mesh::Accuracy::assembly);
  return std::reduce(parts.begin(), parts.end());
}

}  // namespace

void warn_of_narrow_gaps(const Discretisation& system, const Solution& solution) {
  const Problem& problem = system.problem;
  if (problem.enclosures.empty()) return;
  const expression::Interval range = range_of(system, solution.u);
  if (range.width() <= 1e-4 * std::abs(range.high)) return;
  const double conducted = dissipation_by_conduction(system, solution);
  for (std::size_t i = 0; i < problem.enclosures.size(); ++i) {
    const auto [radiated, spurious] = problem.enclosures[i].dissipation({solution.time, solution.u.values});
    const double share = spurious / (conducted + std::abs(radiated) + spurious);
    if (share <= 0.01) continue;
    warn(
        "coarse_enclosure",
        "{} has faces that are wider than the gaps across which they radiate, and so carry heat along "
        "those. That may be {:.0f}% of the transport, or more. Refine them to the width of the gap, or use a "
        "[contact] whose conductance depends on u.",
        problem.input.enclosures[i].place, 100 * share);
  }
}

}  // namespace weft::physics
