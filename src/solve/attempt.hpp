#pragma once

#include <deque>
#include <optional>

#include "solve/callback.hpp"
#include "solve/hierarchy.hpp"
#include "solve/schwarz.hpp"
#include "solve/shell.hpp"

namespace weft::solve {

/// Who builds a preconditioner, and who applies it.
enum class Route : std::uint8_t {
  petsc,         ///< both, as its options say
  cholesky,      ///< PETSc's factors, of a small matrix
  petsc_levels,  ///< PETSc builds a hierarchy, which is applied in a workspace
  own_levels,    ///< the threads build its top levels
  own_maps       ///< the caller's product, with its preconditioner or `Schwarz`, on the threads
};

/// One way to solve a system: one of PETSc's Krylov methods with one kind of preconditioner. Every call is
/// collective.
class Attempt {
 public:
  struct Plan {
    Route route = Route::petsc;
    Workspace* workspace = nullptr;  ///< for the last three routes
    std::span<const partition::Interpolation> spaces{};
    int sweeps = 1;  ///< on those
  };

  /// It reads PETSc's options. What it is given must outlive it.
  Attempt(SparseMatrix& matrix, const SolverSetup& setup, const Plan& plan);
  ~Attempt();
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;

  Route route() const { return plan_.route; }
  const std::string& name() const { return name_; }
  const std::string& backend() const { return backend_; }
  /// Sets the tolerance and the most iterations to those that the options have left.
  void read_limits(SolverSettings& settings) const;

  /// Makes the preconditioner for the matrix as it is.
  void build();
  /// Keeps the preconditioner, and multiplies by the matrix as it is.
  void update_operator();

  Krylov::Outcome iterate(std::span<const double> right_side, std::span<double> solution, double reduction,
                          int most);
  void precondition(std::span<const double> residual, std::span<double> correction);

  void all_ranks_give_up() { all_gave_up_ = true; }

 private:
  void make_preconditioner();
  void make_solver();
  void set_name();
  Shell::System system();
  void build_levels();
  void build_in_petsc();

  /// Calls `use(view)` with the rank's rows of the matrix.
  template <class Use>
  void with_rows(Use&& use) const;

  /// Calls `apply(from, to)`, which is one of PETSc's functions, with the arrays as its vectors.
  template <class Apply>
  void with_vectors(std::span<const double> from, std::span<double> to, Apply&& apply);

  SparseMatrix& matrix_;
  const Comm& comm_;
  const SolverSetup& setup_;
  Plan plan_;
  std::string name_, backend_;
  bool was_built_ = false, all_gave_up_ = false;

  // In a workspace.
  std::optional<Hierarchy> hierarchy_;
  std::optional<DistributedMatrix> drifted_;  ///< the matrix, once it is not that of the hierarchy
  std::optional<Schwarz> schwarz_;
  std::optional<Shell> shell_;

  // In PETSc.
  Callback own_product_, own_preconditioner_;
  SignalMonitor signal_monitor_;
  PetscHandle<Mat, MatDestroy> without_blocks_;
  std::deque<PetscHandle<Mat, MatDestroy>> interpolations_;
  PetscHandle<Vec, VecDestroy> input_, output_;
  PetscHandle<PC, PCDestroy> preconditioner_;  ///< with a workspace, it only builds levels
  PetscHandle<KSP, KSPDestroy> solver_;
};

}  // namespace weft::solve
