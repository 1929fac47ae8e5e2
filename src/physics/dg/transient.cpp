#include "physics/dg/transient.hpp"

#include "base/error.hpp"
#include "physics/scalar/steady.hpp"
#include "solve/algebra.hpp"

namespace weft {
namespace {

// Crank-Nicolson hardly damps the penalty's modes, which a start that misses the boundary values is full of.
// So its first steps are two halves of backward Euler each, which have the same matrix (Rannacher, 1984).
constexpr Index damped_steps = 2;

bool matrix_varies(const WeakForm& form) {
  return std::ranges::any_of(form.integrands, [](const Integrand& integrand) {
    return std::ranges::any_of(
        std::span(integrand.coefficients).subspan(REACTION),
        [](const Expression& one) { return one.uses(Variable::t) || one.uses(Variable::u); });
  });
}

}  // namespace

DgStepper::DgStepper(DgProblem& problem, const TimeSettings& settings, const std::optional<Checkpoint>& start)
    : problem_(problem),
      settings_(settings),
      theta_(settings.scheme == Scheme::crank_nicolson ? 0.5 : 1),
      solver_(problem.space, problem.given.solver, problem.linear.symmetric(), problem.linear.fixed.mask()),
      mass_(problem.space),
      load_(problem.space.owned_size()),
      defect_(load_.size(), 0.0) {
  now_.convergence = solver_.convergence();
  if (start) {
    step_ = start->step;
    now_.time = settings.at(step_);
    now_.u = start->field("coefficients");
    before_ = start->field("previous_coefficients");
    for (Array<double>* field : {&now_.u, &before_}) {
      field->resize(problem.space.ghosted_size());
      problem.space.update(*field);
    }
    has_history_ = std::abs(start->step_size - settings.step_size()) <= 1e-9 * start->step_size;
  } else {
    before_ = now_.u = problem.project(settings.initial, 0);
  }
  if (theta_ == 1 || step_ < damped_steps) return;
  problem.assemble(problem.state(now_.time, now_.u), &solver_.matrix(), load_);
  keep_defect();
}

void DgStepper::advance() {
  TimeDerivative rate = time_derivative(settings_, has_history_, now_.u, before_);
  before_ = now_.u;
  const double end = settings_.at(++step_);
  if (theta_ < 1 && step_ <= damped_steps) {
    step_to((now_.time + end) / 2, rate);
    rate = time_derivative(settings_, false, now_.u, {});
  }
  step_to(end, rate);
  has_history_ = true;
  now_.convergence = solver_.convergence();
  if (theta_ < 1 && step_ >= damped_steps) keep_defect();
}

void DgStepper::step_to(double time, const TimeDerivative& rate) {
  now_.time = time;
  try {
    iterate(problem_.linear, count_of(load_), now_,
            [&](Array<double>& u) { solve_step(u, rate.weight / theta_, rate.history); });
  } catch (const RunError& error) {
    throw RunError("in step {}, to t = {:g}: {}", step_, time, error.what());
  }
}

// The equation is divided by theta.
void DgStepper::solve_step(Array<double>& u, double weight, std::span<const double> history) {
  const DgState state = problem_.state(now_.time, u);
  const bool anew =
      !std::exchange(assembled_, true) || matrix_varies(problem_.steady) || matrix_varies(problem_.mass);
  if (anew || uses(problem_.steady, Variable::t) || uses(problem_.steady, Variable::u))
    problem_.assemble(state, anew ? &solver_.matrix() : nullptr, load_);
  if (anew) {
    // Crank-Nicolson stays second order only with the capacity of the middle of the step.
    const Array<double> middle = combination(theta_, u, 1 - theta_, before_);
    problem_.assemble_mass(
        problem_.state(theta_ * now_.time + (1 - theta_) * settings_.at(step_ - 1), middle), mass_);
    weight_ = 0;
  }

  problem_.linear.timings.measure(Phase::solve, [&] {
    if (const double more = weight - std::exchange(weight_, weight); more != 0) {
      problem_.space.for_each_cell(
          [&](int /*thread*/, Index cell) { solver_.matrix().add(cell, cell, more, mass_[cell]); });
      solver_.accept_matrix([&] { return problem_.linear_matrix(state, weight); });
    }
    Array<double> right_side = combination(1, load_, 1 - 1 / theta_, defect_);
    mass_.add_product(history, 1 / theta_, right_side);
    solver_.solve(std::move(right_side), u);
  });
}

void DgStepper::keep_defect() {
  defect_ = combination(-1, load_, 0, load_);
  solver_.matrix().add_product(now_.u, 1, defect_);
  if (weight_ != 0) mass_.add_product(now_.u, -weight_, defect_);
}

}  // namespace weft
