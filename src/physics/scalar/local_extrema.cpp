#include "physics/scalar/local_extrema.hpp"

#include <cmath>

#include "base/warnings.hpp"
#include "physics/scalar/range.hpp"
#include "solve/algebra.hpp"

namespace weft::physics {
namespace {

/// How far each node is above its local bound or, for a sign of -1, below it. The level counts as a
/// neighbour, which covers a reaction.
Array<double> overshoots(Discretisation& system, const Solution& solution, double sign) {
  const partition::DofMap& dofs = system.dofs();
  const Array<std::uint8_t> fixed = system.dirichlet()->mask();
  const solve::SparseMatrix& matrix = system.jacobian();
  const std::span<const double> load = system.load();
  Array<double> result(dofs.rows());
  dofs.for_each_row([&](Index row) {
    double highest = 0;
    dofs.pattern.for_each_entry(row, [&](Index column, std::size_t /*place*/) {
      if (column != row) highest = std::max(highest, sign * solution.departure[column]);
    });
    const double rise = std::max(0.0, sign * load[row] / std::abs(matrix.diagonal(row)));
    result[row] = fixed[row] != 0 ? 0 : std::max(0.0, sign * solution.departure[row] - highest - rise);
  });
  return result;
}

}  // namespace

void check_local_extrema(Discretisation& system, const expression::Interval& allowed, Solution& solution) {
  const casefile::Case& input = system.problem.input;
  if (!input.equation.convection || input.discretisation.follows_curves()) return;
  if (std::ranges::any_of(system.problem.junctions,
                          [](const Junction& one) { return !one.law.offset.is(0); }))
    return;
  for (const double sign : {-1, 1}) {
    if (std::isfinite(sign < 0 ? allowed.low : allowed.high)) continue;
    const Array<double> excess = overshoots(system, solution, sign);
    const double largest = solve::largest_of(system.dofs().comm, excess);
    const expression::Interval range = range_of(system, solution.u);
    if (largest <= 0.03 * range.width() + noise_in(range, system.problem.level)) continue;
    if (input.discretisation.bounded) {
      solve::add_scaled(std::span(solution.u.values).first(excess.size()), -sign, excess);
      system.dofs().update_ghosts(solution.u.values);
    } else {
      warn("out_of_bounds",
           "u has a spike of {:.3g} that its source does not explain: the cells do not resolve a layer. "
           "Refine the mesh there, or set discretization.bounded.",
           largest);
    }
  }
}

}  // namespace weft::physics
