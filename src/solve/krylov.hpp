#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "partition/interpolation.hpp"
#include "solve/petsc.hpp"
#include "solve/settings.hpp"
#include "solve/sparse_matrix.hpp"

namespace weft::solve {

/// Sets its second argument from its first. Both have only the owned unknowns. Collective.
using LinearMap = std::function<void(std::span<const double>, std::span<double>)>;

/// Weft's choices of PETSc's options, which the user's override.
enum class Preset : std::uint8_t {
  from_settings,  ///< multigrid or a direct solver
  schwarz,        ///< see `set_schwarz_defaults`
  factors         ///< see `set_factors_defaults`
};

/// What a hierarchy and GMRES's vectors take on a device, over the entries of the matrix.
inline constexpr std::size_t device_bytes_per_entry = 80;

/// What a solver is told of its system, besides the matrix.
struct SolverSetup {
  SolverSettings settings{};
  bool symmetric = false;
  int dimension = 3;  ///< of the space, which sets the threshold of a strong coupling
  Preset preset = Preset::from_settings;
  SolverOptions options{};

  /// The top levels of a multigrid preconditioner, the finest first. It is not called if the user has chosen
  /// another. Collective.
  std::function<std::vector<partition::Interpolation>()> coarser_spaces{};

  LinearMap product{};         ///< in place of PETSc's product with the matrix
  LinearMap preconditioner{};  ///< in place of one that PETSc makes from it
  std::string preconditioner_name{};

  double expected_solves = 1;

  /// Aggregation is the faster to build but may stall, which `Krylov::precondition` would not notice.
  bool may_aggregate = true;

  SolverDevice device{};
  /// If not 0, the levels of a matrix of blocks end with a direct solver for at most so many unknowns. It is
  /// then for the caller to find another way if they stall.
  GlobalIndex factorised = 0;
  /// If not 0, the last component of its blocks is the pressure of a stabilised flow. See `values_to_smooth`.
  double pressure_smoothing = 0;
};

/// PETSc's Krylov methods and preconditioners, as its options choose them. Every call is collective.
class Krylov {
 public:
  /// The matrix must outlive it.
  Krylov(SparseMatrix& matrix, SolverSetup setup);
  ~Krylov();
  Krylov(const Krylov&) = delete;
  Krylov& operator=(const Krylov&) = delete;

  /// With the settings after any PETSc options that override them.
  const SolverSetup& setup() const;

  /// Such as "cg + hypre".
  const std::string& name() const;

  /// What carries the iterations out: "petsc" itself, or Weft's "threads" or "device".
  const std::string& backend() const;

  /// How often the preconditioner has been built.
  int builds() const;

  /// The matrix has new values. When it is next needed, the preconditioner is rebuilt or, as `Reuse` says,
  /// kept.
  void accept_matrix();

  struct Outcome {
    int iterations = 0;
    std::string failure;          ///< PETSc's reason, if it gave up
    std::vector<double> history;  ///< the norm of the residual at each iteration
    double seconds = 0;           ///< without the set-up
    int abandoned = 0;            ///< the iterations with a preconditioner that gave way to another
  };

  /// Solves from a zero guess until the residual has fallen by `reduction`. A slow solve may return
  /// earlier with no failure, to be continued from its residual. Each preconditioner that is tried gets
  /// `max_iterations`.
  Outcome solve(std::span<const double> right_side, std::span<double> solution, double reduction,
                int max_iterations);

  /// Applies the preconditioner once.
  void precondition(std::span<const double> residual, std::span<double> correction);

  /// Promises that every rank is about to throw, so that the solver's memory can be freed on the way.
  void all_ranks_give_up();

 private:
  class Strategy;
  std::unique_ptr<Strategy> strategy_;
};

}  // namespace weft::solve
