#include "solve/linear_solver.hpp"

#include "solve/algebra.hpp"

namespace weft {

LinearSolver::LinearSolver(const Domain& domain, const SolverSettings& settings, bool symmetric,
                           Array<std::uint8_t> fixed, Values matrix, SolverDevice device)
    : Refinement(domain.comm, symmetric),
      domain_(domain),
      constraints_(domain, std::move(fixed)),
      matrix_(std::move(matrix)),
      krylov_(domain, settings, symmetric, constraints_.mask(), device) {
  convergence_.method = krylov_.name();
  convergence_.backend = krylov_.backend();
}

void LinearSolver::accept_matrix() {
  constraints_.remove_from(matrix_);
  krylov_.set_matrix(matrix_);
  ++convergence_.preconditioners;
}

void LinearSolver::solve(std::span<const double> load, Array<double>& u) {
  refine(constraints_.right_side(load, u), u);
}

Array<double> LinearSolver::reactions(std::span<const double> load, std::span<const double> u) const {
  return constraints_.reactions(load, u);
}

void LinearSolver::clear(Array<double>& u) const {
  for (Index vertex = 0; vertex < count_of(u); ++vertex)
    u[vertex] = constraints_.fixes(vertex) ? u[vertex] : 0;
}

void LinearSolver::find_residual(std::span<const double> right_side, std::span<const double> u,
                                 std::span<double> residual) const {
  domain_.for_each_row([&](Index row) {
    residual[row] =
        constraints_.fixes(row) ? 0 : right_side[row] - row_product(domain_.pattern, matrix_, row, u);
  });
}

void LinearSolver::find_terms(std::span<const double> right_side, std::span<const double> u,
                              std::span<double> terms) const {
  domain_.for_each_row([&](Index row) {
    double sum = std::abs(right_side[row]);
    domain_.pattern.for_each_entry(
        row, [&](Index column, std::size_t place) { sum += std::abs(matrix_[place] * u[column]); });
    terms[row] = constraints_.fixes(row) ? 0 : sum;
  });
}

Krylov::Outcome LinearSolver::correct(std::span<const double> residual, double reduction, int max_iterations,
                                      Array<double>& u) {
  Array<double> correction(residual.size(), 0.0);
  Krylov::Outcome outcome = krylov_.solve(residual, correction, reduction, max_iterations);
  convergence_.backend = krylov_.backend();
  domain_.for_each_row([&](Index row) { u[row] += constraints_.fixes(row) ? 0 : correction[row]; });
  domain_.halo.update(u);
  return outcome;
}

}  // namespace weft
