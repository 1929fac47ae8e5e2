#include "physics/scalar/global_error.hpp"

#include <algorithm>
#include <cmath>

#include "physics/scalar/coupling.hpp"
#include "physics/scalar/range.hpp"
#include "solve/algebra.hpp"

namespace weft::physics {

void GlobalError::start(double time, Array<double> rate) { rates_ = {{time, std::move(rate), true}}; }

namespace {

Array<double> heat_of_change(Discretisation& system, double scale, std::span<const double> change) {
  Array<double> heat = filled(system.dofs().owned_size(), 0.0);
  system.storage().add_product(change, scale, heat);
  return heat;
}

}  // namespace

Array<double> GlobalError::source(StageEquations& equations, double length, Truncation truncation,
                                  Array<double> rate) {
  Discretisation& system = equations.system();
  const Stage& stage = equations.stage();
  const std::size_t size = rate.size();
  const double before = system.total(rates_.front().values);
  const double now = system.total(rate);
  change_of_rate_ = before == now ? 0 : std::abs(now - before) / std::max(std::abs(now), std::abs(before));
  rates_.push_front({stage.storage_time, std::move(rate), false});
  if (rates_.size() > 3) rates_.pop_back();

  // A divided difference.
  Array<double> load = filled(size, 0.0);
  for (int i = 0; i <= truncation.order && truncation.order < count_of(rates_); ++i) {
    double weight = truncation.constant * truncation.order;
    for (int j = 0; j <= truncation.order; ++j)
      weight *= i == j ? 1 : length / (rates_[i].time - rates_[j].time);
    solve::add_scaled(load, weight, rates_[i].values);
    // The equations give the modes that are far too fast for the step a huge rate, though the scheme damps
    // them as it should.
    if (i == truncation.order && rates_[i].is_explicit)
      load = heat_of_change(system, stage.shift(), Coupling::correction_of(system, load));
  }

  for (Array<double>* heat : {&heat_, &earlier_heat_}) heat->resize(size, 0.0);
  solve::add_scaled(load, stage.past[0].weight / stage.theta, heat_);
  if (stage.past.size() > 1) solve::add_scaled(load, stage.past[1].weight, earlier_heat_);
  return load;
}

// For Crank-Nicolson it is the error in the middle of the step.
void GlobalError::advance(StageEquations& equations, Array<double> solved) {
  Discretisation& system = equations.system();
  const Stage& stage = equations.stage();
  fem::Function error{"", &system.dofs(), std::move(solved)};
  // The solver's matrix leaves out a source that rises with u, under which errors grow.
  if (const std::optional<Array<double>> remainder = equations.rising_part(error.values))
    solve::add_scaled(error.values, -1, Coupling::correction_of(system, *remainder));
  size_ = range_of(system, error).size();
  earlier_heat_ =
      std::exchange(heat_, solve::combination(1, heat_of_change(system, 1 / stage.theta, error.values),
                                              1 - 1 / stage.theta, heat_));
}

}  // namespace weft::physics
