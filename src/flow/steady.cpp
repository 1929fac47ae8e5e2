#include "flow/steady.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "solve/algebra.hpp"
#include "solve/linear_solver.hpp"

namespace weft::flow {
namespace {

constexpr double usual_cfl = 50;
constexpr double smallest_cfl = 1e-3;
constexpr int most_halvings = 3;

struct Pace {
  double largest_cfl;
  double growth;  ///< the least, of the CFL number after a step that needed no halving
  double probe;   ///< scales the finite differences
};

/// A thin cell's time step is set by its thickness, so the flow needs far larger CFL numbers to pass along
/// it. Its gradients also magnify the rounding in a difference.
Pace pace_of(FlowScheme scheme) {
  return scheme == FlowScheme::plain ? Pace{1e5, 0, 1.5e-8} : Pace{1e8, 4, 1e-7};
}

partition::IndexMap unknowns_of(const Dual& dual) {
  partition::IndexMap map = dual.domain.with_block_size(dual.domain.mesh.dimension + 1);
  map.pattern = dual.pattern();
  return map;
}

/// One Newton step on G(q) = D (q - q0) + R(q), where D is a dual cell's volume over its own time step.
/// Vectors are [vertex][width].
class NewtonStepper {
 public:
  NewtonStepper(const partition::Domain& domain, FlowResidual& residual, Timings& timings)
      : domain_(domain),
        residual_(residual),
        timings_(timings),
        width_(domain.mesh.dimension + 1),
        state_(static_cast<std::size_t>(domain.mesh.owned) * width_),
        outflow_(state_.size()),
        change_(state_.size(), 0.0),
        damping_(domain.mesh.owned),
        unknowns_(unknowns_of(residual.dual())),
        jacobian_(timings.measure(Phase::assemble, [&] { return solve::SparseMatrix(unknowns_); })),
        // Reaching the limit of iterations is no failure.
        krylov_(jacobian_,
                {.settings = {.tolerance = 1e-2, .max_iterations = 60},
                 .preset = solve::Preset::schwarz,
                 .product = [this](auto direction, auto result) { multiply(direction, result); }}) {
    accept(residual_.evaluate());
    if (!std::isfinite(norm_))
      throw InputError("{}: the fluxes overflow. Check the mesh's units, and its flattest cells.",
                       domain.mesh.name);
    linearise(1);
  }

  double residual() const { return norm_; }
  /// A residual this small is all rounding.
  double floor() const { return 8 * std::numeric_limits<double>::epsilon() * fluxes_; }
  std::string name() const { return krylov_.name(); }

  void step(PseudoStep& step) {
    linearise(step.cfl);
    timings_.measure(Phase::solve, [&] {
      const solve::SolverSettings& limits = krylov_.setup().settings;
      step.iterations = krylov_.solve(outflow_, change_, limits.tolerance, limits.max_iterations).iterations;
      step.fraction = search_line();
    });
  }

 private:
  template <class Visit>
  void for_each_unknown(Visit&& visit) const {
    domain_.for_each_row([&](Index row) {
      for (int k = 0; k < width_; ++k) visit(row, k, static_cast<std::size_t>(row) * width_ + k);
    });
  }

  template <class Entry>
  double norm(Entry&& entry) const {
    return std::sqrt(solve::sum_of(domain_, [&](Index row) {
      double sum = 0;
      for (int k = 0; k < width_; ++k)
        sum += std::pow(entry(row, k, static_cast<std::size_t>(row) * width_ + k), 2);
      return sum;
    }));
  }
  double norm_of_vector(std::span<const double> vector) const {
    return norm([&](Index /*row*/, int /*k*/, std::size_t i) { return vector[i]; });
  }

  std::span<const Unknowns> outflow_at(double distance, std::span<const double> direction) {
    const std::span<Unknowns> trial = residual_.state();
    for_each_unknown(
        [&](Index row, int k, std::size_t i) { trial[row][k] = state_[i] + distance * direction[i]; });
    return residual_.evaluate();
  }

  void accept(std::span<const Unknowns> outflow) {
    for_each_unknown([&](Index row, int k, std::size_t i) {
      state_[i] = residual_.state()[row][k];
      outflow_[i] = outflow[row][k];
    });
    norm_ = norm_of_vector(outflow_);
    probe_ = pace_of(residual_.dual().scheme).probe * std::sqrt(1 + norm_of_vector(state_));
  }

  void linearise(double cfl) {
    timings_.measure(Phase::assemble, [&] {
      residual_.differentiate(jacobian_.blocks(), damping_);
      fluxes_ = solve::norm_of(domain_, [&](Index row) { return damping_[row]; });
      domain_.for_each_row([&](Index row) {
        damping_[row] /= cfl;
        double* block = jacobian_.block(unknowns_.pattern.place_of(row, row));
        for (int k = 0; k < width_; ++k) block[k * width_ + k] += damping_[row];
      });
      krylov_.accept_matrix();
    });
  }

  /// G's derivative along a direction, from a difference of second-order residuals.
  void multiply(std::span<const double> direction, std::span<double> result) {
    const double size = norm_of_vector(direction);
    const double distance = size > 0 ? probe_ / size : 1;
    const std::span<const Unknowns> outflow = outflow_at(distance, direction);
    for_each_unknown([&, inverse = 1 / distance](Index row, int k, std::size_t i) {
      result[i] = damping_[row] * direction[i] + (outflow[row][k] - outflow_[i]) * inverse;
    });
  }

  // A NaN fails the comparison, so it never becomes the state.
  double search_line() {
    for (int halvings = 0; halvings <= most_halvings; ++halvings) {
      const double distance = -std::ldexp(1.0, -halvings);
      const std::span<const Unknowns> outflow = outflow_at(distance, change_);
      const double defect = norm([&](Index row, int k, std::size_t i) {
        return damping_[row] * distance * change_[i] + outflow[row][k];
      });
      if (defect < (1 + 0.05 * distance) * norm_) {
        accept(outflow);
        return -distance;
      }
    }
    outflow_at(0, state_);
    return 0;
  }

  const partition::Domain& domain_;
  FlowResidual& residual_;
  Timings& timings_;
  int width_;
  Array<double> state_, outflow_, change_;
  Array<double> damping_;  ///< D, for each vertex
  double norm_ = 0, fluxes_ = 0;
  double probe_ = 0;  ///< how far a difference reaches
  partition::IndexMap unknowns_;
  solve::SparseMatrix jacobian_;
  solve::Krylov krylov_;
};

std::string failure_after(const PseudoStep& step, const PseudoTimeSettings& settings) {
  return fmt::format(
      "the flow did not converge: after {} the residual is {:.1e} of the first, not {:g}. {} A flow that "
      "separates, as from a blunt body or a sharp leading edge, may have no steady state.",
      counted(step.number, "step"), step.residual, settings.tolerance,
      step.number == settings.max_steps && step.taken()
          ? "Try a larger solver.max_iterations or solver.cfl, or accept it with solver.tolerance."
          : "Its last steps failed. Try a smaller solver.cfl, or discretization.gradient_weights = \"unit\", "
            "which adds some numerical drag.");
}

}  // namespace

SteadyOutcome find_steady_flow(const partition::Domain& domain, FlowResidual& residual,
                               const PseudoTimeSettings& settings, Timings& timings,
                               const std::function<void(const PseudoStep&)>& observe) {
  NewtonStepper newton(domain, residual, timings);
  const Pace pace = pace_of(residual.dual().scheme);
  const double first = newton.residual();
  PseudoStep step{.residual = first > newton.floor() ? 1.0 : 0.0, .cfl = settings.cfl};
  observe(step);
  // Switched evolution relaxation: the time step grows as the residual falls.
  for (double caution = 1; step.residual > settings.tolerance;) {
    if (newton.residual() <= newton.floor()) {
      solve::warn_of_rounding(step.residual, settings.tolerance);
      break;
    }
    // Short steps follow a transient whose residual need not fall, so they grow in any case.
    const double least = std::min(usual_cfl, settings.cfl * std::pow(1.5, step.number));
    if (step.number > 0) {
      step.cfl = std::max(caution * std::clamp(1.1 * settings.cfl / step.residual, least, pace.largest_cfl),
                          step.fraction == 1 ? std::min(pace.growth * step.cfl, pace.largest_cfl) : 0);
    }
    if (step.number == settings.max_steps || !(step.cfl >= std::min(smallest_cfl, settings.cfl)))
      return {newton.name(), failure_after(step, settings)};
    ++step.number;
    newton.step(step);
    step.residual = newton.residual() / first;
    caution = step.taken() ? std::min(1.0, 2 * caution) : caution / 8;
    observe(step);
  }
  return {newton.name(), {}};
}

void check_steady_flow(const partition::Domain& domain, FlowResidual& residual, Timings& timings) {
  const NewtonStepper newton(domain, residual, timings);
}

}  // namespace weft::flow
