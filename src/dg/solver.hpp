#pragma once

#include <functional>
#include <optional>

#include "dg/two_level.hpp"
#include "solve/block_krylov.hpp"
#include "solve/refinement.hpp"

namespace weft {

/// Solves a space's equations by PETSc's CG or GMRES, with products and a two-level preconditioner on the
/// threads; or with any of PETSc's own preconditioners that the settings name. Every call is collective.
class DgSolver final : public Refinement {
 public:
  /// `fixed_vertices` are those that the continuous method would fix.
  DgSolver(const DgSpace& space, const SolverSettings& settings, bool symmetric,
           Array<std::uint8_t> fixed_vertices);

  static bool uses_two_levels(const SolverSettings& settings);

  /// Fill it, then call `accept_matrix`.
  DgMatrix& matrix() { return matrix_; }
  /// `linear_matrix` is asked for the continuous method's matrix of the same equation, if that is needed.
  void accept_matrix(const std::function<Array<double>()>& linear_matrix);

  /// `u` comes with a guess, ghosts too.
  void solve(Array<double> load, Array<double>& u) { refine(std::move(load), u); }

 private:
  const SolverSettings& settings() const override { return settings_; }
  void clear(Array<double>& u) const override { std::ranges::fill(u, 0.0); }
  void find_residual(std::span<const double> right_side, std::span<const double> u,
                     std::span<double> residual) const override;
  void find_terms(std::span<const double> right_side, std::span<const double> u,
                  std::span<double> terms) const override;
  Krylov::Outcome correct(std::span<const double> residual, double reduction, int max_iterations,
                          Array<double>& u) override;

  const DgSpace& space_;
  SolverSettings settings_;
  DgMatrix matrix_;
  Array<double> ghosted_;
  std::optional<TwoLevel> two_level_;
  std::unique_ptr<BlockKrylov> krylov_;
};

}  // namespace weft
