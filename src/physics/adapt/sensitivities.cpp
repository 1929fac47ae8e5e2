#include "physics/adapt/sensitivities.hpp"

#include "base/log.hpp"
#include "physics/adapt/jumps.hpp"
#include "solve/algebra.hpp"

namespace weft::physics {
namespace {

/// The derivatives by one parameter while the free values of u stay as they are.
struct PartialDerivatives {
  Array<double> of_defect;
  std::vector<double> of_reports;
};

/// The defect and the reports of a varied case, with its own Dirichlet values.
PartialDerivatives evaluate_varied(Linearisation& equations, const casefile::Case& varied) {
  const Problem problem(equations.system.problem, varied);
  ContinuousGalerkin system(problem, problem.geometry());
  Array<double> u = equations.solution.u.values;
  system.dirichlet()->apply(0, u);
  const Array<double> departure = solve::combination(
      1, equations.solution.departure, 1, solve::combination(1, u, -1, equations.solution.u.values));
  system.swap_assemblers(equations.system);
  PartialDerivatives values{system.trial_defect({0, u}, departure), {}};
  system.swap_assemblers(equations.system);
  for (const casefile::Report& report : varied.reports)
    values.of_reports.push_back(
        NamedReport(report, system.dofs()).value({system.dofs().mesh, u, 0, problem.resources.simd}));
  return values;
}

// By differences. A side on which a coefficient is not valid, as below a transfer of 0, is left out.
PartialDerivatives partial_derivatives(Linearisation& equations, const casefile::Sensitivity& sensitivity) {
  const WithoutReport quiet(Verbosity::silent);
  const Comm& comm = equations.system.dofs().comm;
  std::array<PartialDerivatives, 2> sides;
  std::array<double, 2> shifts{};
  for (const int side : {0, 1}) {
    if (sensitivity.varied[side]) sides[side] = evaluate_varied(equations, *sensitivity.varied[side]);
    if (sensitivity.varied[side] && std::isfinite(solve::sum_of_sizes(comm, sides[side].of_defect))) {
      shifts[side] = sensitivity.shifts[side];
    } else {
      sides[side] = evaluate_varied(equations, equations.system.problem.input);
    }
  }
  if (shifts[0] == shifts[1])
    throw InputError("{}: any change of \"{}\" makes a coefficient invalid, so there is no derivative by it.",
                     sensitivity.place, sensitivity.parameter);
  const auto slope = [&](std::span<const double> low, std::span<const double> high) {
    return solve::scaled(1 / (shifts[1] - shifts[0]), solve::combination(1, high, -1, low));
  };
  const Array<double> of_reports = slope(sides[0].of_reports, sides[1].of_reports);
  return {slope(sides[0].of_defect, sides[1].of_defect), {of_reports.begin(), of_reports.end()}};
}

}  // namespace

nlohmann::ordered_json sensitivities_of(Linearisation& equations, std::span<const NamedReport> reports) {
  const Comm& comm = equations.system.dofs().comm;
  const std::vector<casefile::Sensitivity>& parameters = equations.system.problem.input.output.sensitivities;
  const auto wanted = std::ranges::count(reports, false, &NamedReport::is_extreme);
  const bool by_adjoint = equations.has_exact_adjoint() && wanted <= std::ssize(parameters);
  std::vector<Array<double>> weights(reports.size());  // the adjoints, or else their loads
  for (std::size_t i = 0; i < reports.size(); ++i) {
    if (reports[i].is_extreme()) continue;
    weights[i] = equations.load_of(reports[i]);
    if (by_adjoint) weights[i] = equations.adjoint(std::move(weights[i]), 1e-7);
  }

  nlohmann::ordered_json all;
  for (const casefile::Sensitivity& sensitivity : parameters) {
    warn_of_moving_jumps(equations.system.problem.input, sensitivity);
    auto [change, of_reports] = partial_derivatives(equations, sensitivity);
    if (!by_adjoint) change = equations.tangent(std::move(change));
    for (std::size_t i = 0; i < reports.size(); ++i) {
      if (reports[i].is_extreme()) continue;
      all[reports[i].report().name][sensitivity.parameter] =
          of_reports[i] +
          solve::dot_product(comm, std::span(change).first(equations.system.dofs().owned_size()), weights[i]);
    }
  }
  return all;
}

}  // namespace weft::physics
