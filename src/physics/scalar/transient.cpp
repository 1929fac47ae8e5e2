#include "physics/scalar/transient.hpp"

#include "base/error.hpp"
#include "base/log.hpp"
#include "physics/scalar/diagnosis.hpp"
#include "physics/scalar/results.hpp"
#include "physics/scalar/steady.hpp"
#include "solve/algebra.hpp"

namespace weft {

TimeDerivative time_derivative(const TimeSettings& settings, bool has_history, std::span<const double> now,
                               std::span<const double> before) {
  const double frequency = 1 / settings.step_size();
  if (settings.scheme == Scheme::bdf2 && has_history)
    return {1.5 * frequency, combination(2 * frequency, now, -0.5 * frequency, before)};
  return {frequency, combination(frequency, now, 0, now)};
}

// The history starts from the initial condition as given. Putting the boundary values into it would add the
// heat of half a layer of cells wherever the two disagree.
TimeStepper::TimeStepper(const Problem& problem, const TimeSettings& settings,
                         const std::optional<Checkpoint>& start)
    : problem_(problem),
      settings_(settings),
      theta_(settings.scheme == Scheme::crank_nicolson ? 0.5 : 1),
      solver_(problem.solver(problem.fixed.mask(), make_values(problem.domain.pattern.size()))),
      right_side_(problem.domain.mesh.owned),
      defect_(problem.domain.mesh.owned, 0.0) {
  const Mesh& mesh = problem.domain.mesh;
  now_.convergence = solver_.convergence();
  if (start) {
    resume(*start);
  } else {
    now_.u = checked_values(settings.initial, mesh.points, mesh.dimension, 0, problem.resources.simd);
  }
  if (problem.given.equation.capturing) now_.rate.resize(now_.u.size(), 0.0);
  if (theta_ == 1) return;
  const Array<double> u = start ? now_.u : starting_values(problem);
  update(problem.terms.steady, problem.state(now_.time, u, now_.rate), steady_);
  keep_defect(u);
}

void TimeStepper::resume(const Checkpoint& start) {
  const auto owned = [&](const Array<double>& field) {
    return Array<double>(field.begin(), field.begin() + problem_.domain.mesh.owned);
  };
  step_ = start.step;
  now_.time = settings_.at(step_);
  now_.u = start.field("u");
  now_.reactions = owned(start.field("reactions"));
  if (problem_.given.equation.capturing && start.fields.contains("rate")) now_.rate = start.field("rate");
  has_history_ = std::abs(start.step_size - settings_.step_size()) <= 1e-9 * start.step_size;
  before_ = start.field("previous_u");
  reactions_ = owned(start.field("step_reactions"));
}

VertexFields TimeStepper::state() const {
  VertexFields fields{
      {"u", now_.u}, {"previous_u", before_}, {"reactions", now_.reactions}, {"step_reactions", reactions_}};
  if (problem_.given.equation.capturing) fields["rate"] = now_.rate;
  return fields;
}

std::vector<double> TimeStepper::probes() const { return problem_.probes.read(now_.u); }

std::vector<Field> TimeStepper::fields() const { return fields_of(problem_, now_); }

void TimeStepper::advance() {
  const TimeDerivative rate = time_derivative(settings_, has_history_, now_.u, before_);
  before_ = now_.u;
  now_.time = settings_.at(++step_);
  problem_.fixed.apply(now_.time, now_.u);
  try {
    iterate(problem_, problem_.domain.mesh.owned, now_,
            [&](Array<double>& u) { solve_step(u, rate.weight, rate.history); });
  } catch (const RunError& error) {
    throw RunError("in step {}, to t = {:g}: {}", step_, now_.time, error.what());
  }
  if (!noticed_capacity_ && uses(problem_.terms.mass, Variable::u)) watch_capacity();
  // Crank-Nicolson's equations hold in the middle of a step, so two steps' reactions are extrapolated to its
  // end.
  const Array<double> earlier = std::exchange(reactions_, solver_.reactions(right_side_, now_.u));
  now_.reactions = std::exchange(has_history_, true)
                       ? combination(2 - theta_, reactions_, theta_ - 1, earlier)
                       : reactions_;
  now_.convergence = solver_.convergence();
  if (theta_ < 1) keep_defect(now_.u);
}

bool TimeStepper::update(const WeakForm& form, const State& state, System& system) {
  const bool first = !std::exchange(system.assembled, true);
  if (!first && !uses(form, Variable::t) && !uses(form, Variable::u) && !problem_.given.equation.capturing)
    return false;
  if (!spare_matrix_.owner) spare_matrix_ = problem_.new_matrix();
  if (first) system.load = problem_.new_load();
  problem_.assemble(form, state, spare_matrix_, system.load);
  std::swap(system.matrix, spare_matrix_);
  return first || problem_.domain.comm.any(!std::ranges::equal(system.matrix, spare_matrix_));
}

void TimeStepper::solve_step(Array<double>& u, double weight, std::span<const double> history) {
  const Domain& domain = problem_.domain;
  if (problem_.given.equation.capturing) now_.rate = combination(weight, u, -1, history);
  bool changed = update(problem_.terms.steady, problem_.state(now_.time, u, now_.rate), steady_);
  // Crank-Nicolson stays second order only with the capacity of the middle of the step.
  const Array<double> middle =
      problem_.nonlinear() ? combination(theta_, u, 1 - theta_, before_) : Array<double>();
  const double middle_time = theta_ * now_.time + (1 - theta_) * settings_.at(step_ - 1);
  changed |= update(problem_.terms.mass, problem_.state(middle_time, middle), mass_);
  changed |= std::exchange(weight_, weight) != weight;

  problem_.timings.measure(Phase::solve, [&] {
    const std::span<double> matrix = solver_.matrix();
    domain.for_each_row([&](Index row) {
      right_side_[row] = theta_ * steady_.load[row] - (1 - theta_) * defect_[row] +
                         row_product(domain.pattern, mass_.matrix, row, history);
      if (!changed) return;
      domain.pattern.for_each_entry(row, [&](Index /*column*/, std::size_t place) {
        matrix[place] = theta_ * steady_.matrix[place] + weight * mass_.matrix[place];
      });
    });
    if (changed) solver_.accept_matrix();
    solver_.solve(right_side_, u);
  });
}

// Heat is conserved only as far as the steps follow the capacity, and a long one can jump over a latent heat.
void TimeStepper::watch_capacity() {
  const Domain& domain = problem_.domain;
  const bool first = capacities_.empty();
  capacities_.resize(domain.mesh.owned);
  const double jumps = sum_of(domain, [&](Index row) {
    const double now = std::abs(mass_.matrix[diagonal_place(domain.pattern, row)]);
    const double before = std::exchange(capacities_[row], now);
    return !first && std::max(now, before) > 2 * std::min(now, before) ? 1 : 0;
  });
  if (jumps == 0) return;
  noticed_capacity_ = true;
  notice(
      "the capacity changed by more than a factor of 2 in the step to t = {:g}, "
      "so heat may be lost or gained. "
      "Shorten time.step until the result stops changing.",
      now_.time);
}

void TimeStepper::keep_defect(std::span<const double> u) {
  problem_.domain.for_each_row([&](Index row) {
    defect_[row] = row_product(problem_.domain.pattern, steady_.matrix, row, u) - steady_.load[row];
  });
}

}  // namespace weft
