#include "physics/scalar/stage.hpp"

#include <algorithm>
#include <cmath>

#include "physics/scalar/range.hpp"
#include "physics/scalar/stability.hpp"
#include "solve/algebra.hpp"

namespace weft::physics {
namespace {

bool is_finite(const Comm& comm, std::span<const double> values) {
  return std::isfinite(solve::sum_of_sizes(comm, values));
}

}  // namespace

Array<double> StageEquations::values_of(Array<double> departure) const {
  Array<double> u = system_.plus(std::move(departure), problem_.level);
  if (const DirichletConditions* conditions = system_.dirichlet()) conditions->apply(stage_.time, u);
  return u;
}

void StageEquations::assemble(std::span<const double> departure) {
  departure_ = copied(departure);
  if (problem_.nonlinear() || problem_.is_coupled) u_ = system_.plus(copied(departure_), problem_.level);
  if (problem_.input.equation.capturing && problem_.input.time) {
    solution_.rate = solve::scaled(stage_.weight, departure);
    for (const auto& [weight, earlier] : stage_.past) solve::add_scaled(solution_.rate, -weight, earlier);
  }
  system_.assemble({stage_.time, u_, solution_.rate, solution_.frozen});
  if (floating_ != nullptr && floating_->any()) floating_->hold(system_.jacobian(), system_.load());
  if (stage_.weight == 0) return;

  Storage& storage = system_.storage();
  if (!std::exchange(has_history_, true) || uses(problem_.terms.mass, expression::Variable::u) ||
      (problem_.is_coupled && varies(problem_.terms.mass))) {
    const Array<double> middle =
        solve::combination(stage_.theta, departure, 1 - stage_.theta, stage_.past[0].departure);
    storage.start({stage_.storage_time,
                   solution_.frozen.empty() ? system_.plus(middle, problem_.level) : solution_.frozen});
    history_ = filled(system_.dofs().owned_size(), 0.0);
    for (const auto& [weight, earlier] : stage_.past)
      solve::add_scaled(history_, weight, storage.heat(earlier));
  }
  storage.linearise(departure);
}

void StageEquations::update_jacobian() {
  problem_.timings.measure(Phase::solve, [&] { system_.update_jacobian(stage_.shift()); });
}

Array<double> StageEquations::rate_at(std::span<const double> departure) {
  return solve::combination(stage_.weight, system_.storage().heat(departure), -1, history_);
}

Array<double> StageEquations::with_storage(Array<double> defect, std::span<const double> departure) {
  if (stage_.weight != 0) solve::add_scaled(defect, -1 / stage_.theta, rate_at(departure));
  if (stage_.theta < 1) solve::add_scaled(defect, 1 / stage_.theta - 1, stage_.earlier_defect);
  return defect;
}

Array<double> StageEquations::linearise(std::span<const double> departure) {
  assemble(departure);
  spatial_defect_ = system_.defect(departure);
  is_linearised_ = true;
  update_jacobian();
  return with_storage(copied(spatial_defect_), departure);
}

Array<double> StageEquations::defect(std::span<const double> departure) {
  const fem::Function u{"", &system_.dofs(), system_.plus(copied(departure), problem_.level)};
  Array<double> result = with_storage(
      problem_.flows_nonlinearly() || problem_.is_coupled
          ? system_.trial_defect({stage_.time, u.values, solution_.rate, solution_.frozen}, departure)
          : system_.defect(departure),
      departure);
  if (!is_finite(system_.dofs().comm, result)) invalid_ = range_of(system_, u);
  return result;
}

Array<double> StageEquations::correction(std::span<const double> defect) {
  return problem_.timings.measure(Phase::solve, [&] { return system_.solver().correction(defect, 1e-4); });
}

Array<double> StageEquations::solve_linearised() {
  Array<double> right_side = copied(system_.load());
  if (stage_.weight != 0) solve::add_scaled(right_side, 1 / stage_.theta, history_);
  if (stage_.theta < 1) solve::add_scaled(right_side, 1 / stage_.theta - 1, stage_.earlier_defect);
  if (stage_.weight != 0 && problem_.terms.stores_nonlinearly()) {
    solve::add_scaled(right_side, -stage_.shift(), system_.storage().heat(departure_));
    system_.storage().add_product(departure_, stage_.shift(), right_side);
  }
  Array<double> departure = copied(departure_);
  problem_.timings.measure(Phase::solve, [&] { system_.solver().solve(right_side, departure); });
  return departure;
}

// By a difference of the coefficients alone. The operand stays, so the rounding of A u does not enter.
std::optional<Array<double>> StageEquations::jacobian_remainder(std::span<const double> direction) {
  const Comm& comm = system_.dofs().comm;
  if (!problem_.flows_nonlinearly() || comm.any(!solution_.frozen.empty())) return {};
  const double size = std::max(solve::largest_of(comm, departure_), 1e-2 * std::abs(problem_.level));
  const double length = 1e-7 * (size > 0 ? size : 1) / solve::largest_of(comm, direction);
  for (const double step : {length, -length}) {
    Array<double> change = system_.trial_defect(
        {stage_.time, solve::combination(1, u_, step, direction), solution_.rate}, departure_);
    solve::add_scaled(change, -1, spatial_defect_);
    if (!is_finite(comm, change)) continue;
    if (solve::largest_of(comm, change) <= 1e-12 * solve::largest_of(comm, system_.load())) break;
    return solve::scaled(-1 / step, change);
  }
  return {};
}

std::optional<Array<double>> StageEquations::rising_part(std::span<const double> direction) {
  if (!is_linearised_ || !can_run_away(problem_, range_of(system_, solution_.u))) return {};
  return jacobian_remainder(direction);
}

void StageEquations::improve(Array<double>& u) {
  assemble(system_.plus(std::move(u), -problem_.level));
  update_jacobian();
  solution_.departure = solve_linearised();
  if (problem_.nonlinear())
    solution_.departure = solve::combination(
        1, departure_, 1, limited(solve::combination(1, solution_.departure, -1, departure_)));
  u = values_of(solution_.departure);
  if (floating_ != nullptr) floating_->settle(solution_.departure, u);
}

}  // namespace weft::physics
