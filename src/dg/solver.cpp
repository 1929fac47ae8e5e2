#include "dg/solver.hpp"

#include <algorithm>

#include "solve/petsc.hpp"
#include "solve/presets.hpp"

namespace weft {

DgSolver::DgSolver(const DgSpace& space, const SolverSettings& settings, bool symmetric,
                   Array<std::uint8_t> fixed_vertices)
    : Refinement(space.domain.comm, symmetric),
      space_(space),
      settings_(settings),
      matrix_(space),
      ghosted_(space.ghosted_size()) {
  LinearMap preconditioner;
  if (uses_two_levels(settings)) {
    TwoLevel& levels = two_level_.emplace(space, matrix_, symmetric, std::move(fixed_vertices));
    preconditioner = [&levels](auto residual, auto correction) { levels.apply(residual, correction); };
  } else if (settings.method == SolverMethod::direct) {
    set_direct_defaults();
  } else {
    set_level_defaults(space.domain, symmetric, false);
  }
  const auto product = [this](std::span<const double> x, std::span<double> y) {
    std::ranges::copy(x, ghosted_.begin());
    space_.update(ghosted_);
    std::ranges::fill(y, 0.0);
    matrix_.add_product(ghosted_, 1, y);
  };
  krylov_ = std::make_unique<BlockKrylov>(matrix_, product, preconditioner);
  BlockKrylov::override_limits(settings_.tolerance, settings_.max_iterations);
  convergence_.method = krylov_->name("two-level");
  convergence_.backend = "threads";
}

bool DgSolver::uses_two_levels(const SolverSettings& settings) {
  return settings.method != SolverMethod::direct && !users_petsc_options().contains("-pc_type");
}

void DgSolver::accept_matrix(const std::function<Array<double>()>& linear_matrix) {
  if (two_level_) two_level_->set_up(linear_matrix());
  krylov_->accept_matrix();
  ++convergence_.preconditioners;
}

void DgSolver::find_residual(std::span<const double> right_side, std::span<const double> u,
                             std::span<double> residual) const {
  std::ranges::copy(right_side, residual.begin());
  matrix_.add_product(u, -1, residual);
}

void DgSolver::find_terms(std::span<const double> right_side, std::span<const double> u,
                          std::span<double> terms) const {
  const std::size_t width = space_.width;
  std::ranges::transform(right_side, terms.begin(), [](double value) { return std::abs(value); });
#pragma omp parallel for
  for (Index row = 0; row < space_.pattern.inner.size(); ++row) {
    space_.pattern.for_each_entry(row, [&](Index column, std::size_t place) {
      const double* entry = matrix_.block(place);
      for (const double value : u.subspan(column * width, width)) {
        for (double& sum : terms.subspan(row * width, width)) sum += std::abs(*entry++ * value);
      }
    });
  }
}

Krylov::Outcome DgSolver::correct(std::span<const double> residual, double reduction, int max_iterations,
                                  Array<double>& u) {
  Array<double> correction(residual.size(), 0.0);
  Krylov::Outcome outcome = krylov_->solve(residual, correction, reduction, max_iterations);
  std::ranges::transform(correction, u, u.begin(), std::plus{});
  space_.update(u);
  return outcome;
}

}  // namespace weft
