#include "physics/adapt/linearisation.hpp"

#include "base/warnings.hpp"
#include "physics/scalar/range.hpp"
#include "solve/algebra.hpp"
#include "solve/transpose.hpp"

namespace weft::physics {
namespace {

using expression::Expression, expression::Variable;

/// Capacity times velocity.
std::array<Expression, 3> flow_in(const Problem& problem, Index label) {
  std::array<Expression, 3> flow;
  const casefile::Settings& settings = problem.labels[label].settings;
  if (!settings.contains("velocity")) return flow;
  const Expression capacity =
      problem.terms.carried.empty()
          ? settings.at("capacity").scalar()
          : problem.terms.enthalpies.at(problem.terms.steady.of_label[label]).derivative(Variable::u);
  for (int d = 0; d < problem.domain.mesh.dimension; ++d)
    flow[d] = capacity * settings.at("velocity").values[d];
  return flow;
}

std::optional<assembly::LinearTerms> linearised(const Problem& problem, Index label, Index cell_label) {
  using namespace assembly;
  const casefile::Settings& settings = problem.labels[label].settings;
  if (settings.empty() || settings.contains("value")) return {};
  const bool is_inlet = settings.contains("inlet");
  LinearTerms terms;
  terms[term_f] = is_inlet ? settings.at("inlet").scalar() - Variable::u : supply(settings);
  if (label == cell_label || is_inlet)
    std::ranges::copy(flow_in(problem, cell_label), terms.begin() + term_b);
  for (int d = 0; d < problem.domain.mesh.dimension && label == cell_label; ++d) {
    terms[term_f] = terms[term_f] - terms[term_b + d] * fem::gradient_of_u(d);
    for (int e = 0; e < problem.domain.mesh.dimension; ++e) {
      const Expression& entry = terms[term_k + symmetric_place(d, e)] =
          diffusivity_entry(settings.at("diffusivity"), d, e);
      terms[term_flux + d] = terms[term_flux + d] - entry * fem::gradient_of_u(e);
    }
    terms[term_a + d] = finite_part(-terms[term_flux + d].derivative(Variable::u));
  }
  terms[term_c] = finite_part(-terms[term_f].derivative(Variable::u));
  return terms;
}

}  // namespace

Linearisation::Linearisation(ContinuousGalerkin& the_system, const Solution& the_solution)
    : system(the_system),
      solution(the_solution),
      problem_(system.problem),
      floating_(system, true),
      fixed_(system.dirichlet()->mask()),
      is_symmetric_(problem_.symmetric() &&
                    std::ranges::none_of(
                        distinct_settings(problem_, {"diffusivity"}), [](const casefile::Setting* setting) {
                          return std::ranges::any_of(setting->values, [](const Expression& entry) {
                            return entry.uses(Variable::u);
                          });
                        })) {}

assembly::LinearForm Linearisation::form() const {
  return [this](Index label, Index cell_label) { return linearised(problem_, label, cell_label); };
}

assembly::EnrichedOperator Linearisation::operator_on(const partition::DofMap& dofs,
                                                      std::span<const Junction> junctions,
                                                      std::span<const double> u, int width) const {
  assembly::EnrichedOperator result(dofs, form(), u, {.width = width, .is_stabilised = true},
                                    problem_.resources.simd);
  for (const Junction& junction : junctions)
    result.add_joint(
        {dofs, junction.pairs, junction.nodes, problem_.terms.steady, junction.law, problem_.resources.simd},
        junction.nodes);
  return result;
}

solve::LinearSolver& Linearisation::solver_for(bool transposed) {
  if (!transposed || problem_.symmetric()) return system.solver();
  if (transposed_solver_) return *transposed_solver_;
  solve::SparseMatrix& matrix = transposed_.emplace(system.dofs());
  solve::transpose(system.dofs(), system.jacobian().values(), matrix.values());
  solve::LinearSolver& solver = transposed_solver_.emplace(matrix, system.solver().setup(), fixed_);
  solver.accept_matrix();
  return solver;
}

Array<double> Linearisation::precondition(Array<double> load, bool transposed, double reduction) {
  floating_.spread_mismatch(load);
  Array<double> result = solver_for(transposed).correction(load, reduction);
  floating_.centre(result);
  return result;
}

Array<double> Linearisation::load_of(const NamedReport& report) const {
  return assembly::EnrichedOperator(system.dofs(), report.derivative(snapshot()), solution.u.values,
                                    {.accuracy = report.accuracy()}, problem_.resources.simd)
      .load();
}

// A linear problem's own solver needs only a second look at what it has left.
Array<double> Linearisation::solve(const solve::VectorMap& product, Array<double> load, bool transposed,
                                   double reduction) {
  if (!problem_.nonlinear() && reduction >= 1e-6) return precondition(std::move(load), transposed, reduction);
  bool is_first = true;
  const auto preconditioner = [&](std::span<const double> residual) {
    // A linear problem's product has the springs of the floating bodies, so those must stay where they are
    // held.
    return problem_.nonlinear()
               ? precondition(copied(residual), transposed, 1e-2)
               : solver_for(transposed)
                     .correction(residual, std::exchange(is_first, false) ? reduction / 10 : 1e-2);
  };
  floating_.spread_mismatch(load);
  solve::DirectionOutcome outcome = solve::solve_by_directions(
      system.dofs().comm, product, preconditioner, std::move(load), {reduction, 100, is_symmetric_});
  if (!outcome.converged)
    warn("tolerance_not_reached",
         "the linearised equations did not converge, so estimates and sensitivities may be wrong. Try "
         "solver.method = \"direct\".");
  floating_.centre(outcome.solution);
  return std::move(outcome.solution);
}

Array<double> Linearisation::tangent(Array<double> load) {
  const partition::DofMap& dofs = system.dofs();
  const Array<double> departure = system.plus(solution.u.values, -problem_.level);
  const double size = std::max(solve::largest_of(dofs.comm, departure), 1e-3 * std::abs(problem_.level));
  const auto product = [&](std::span<const double> direction) {
    Array<double> result = filled(dofs.owned_size(), 0.0);
    if (!problem_.nonlinear()) {
      system.jacobian().add_product(direction, 1, result);
      return result;
    }
    const double step = 1e-5 * (size > 0 ? size : 1) / solve::largest_of(dofs.comm, direction);
    for (const double shift : {-step, step}) {
      const Array<double> moved = solve::combination(1, departure, shift, direction);
      solve::add_scaled(result, -0.5 / shift,
                        system.trial_defect({0, system.plus(moved, problem_.level)}, moved));
    }
    return result;
  };
  return solve(product, std::move(load), false, 1e-7);
}

Array<double> Linearisation::adjoint(Array<double> load, double reduction) {
  if (problem_.nonlinear()) {
    const assembly::EnrichedOperator jacobian =
        operator_on(system.dofs(), problem_.junctions, solution.u.values, 1);
    return solve([&](std::span<const double> z) { return jacobian.product(z, true); }, std::move(load), true,
                 reduction);
  }
  const auto product = [&](std::span<const double> z) {
    Array<double> result = filled(system.dofs().owned_size(), 0.0);
    (transposed_ ? *transposed_ : system.jacobian()).add_product(z, 1, result);
    return result;
  };
  return solve(product, std::move(load), true, reduction);
}

// The weights of SUPG and of Nitsche's method follow u, an enclosure's radiation couples all its faces, and
// the level of a floating body changes its coefficients.
bool Linearisation::has_exact_adjoint() const {
  return !problem_.nonlinear() || (problem_.symmetric() && problem_.junctions.empty() &&
                                   problem_.enclosures.empty() && !floating_.any());
}

double Linearisation::stiffened_energy(std::span<const double> function) const {
  const partition::DofMap& dofs = system.dofs();
  Array<double> diagonal = filled(dofs.ghosted_size(), 0.0);
  dofs.for_each_row(
      [&](Index row) { diagonal[row] = fixed_[row] != 0 ? 0 : std::abs(system.jacobian().diagonal(row)); });
  dofs.update_ghosts(diagonal);
  return solve::sum_of(dofs, [&](Index row) {
    double stiffest = 0;
    dofs.pattern.for_each_entry(row, [&](Index column, std::size_t /*place*/) {
      const double rise = function[column] - function[row];
      stiffest = std::max(stiffest, std::min(diagonal[row], diagonal[column]) * rise * rise);
    });
    return stiffest;
  });
}

}  // namespace weft::physics
