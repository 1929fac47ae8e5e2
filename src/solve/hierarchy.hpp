#pragma once

#include <petscpc.h>

#include <memory>
#include <optional>
#include <vector>

#include "solve/aggregation.hpp"
#include "solve/distributed_matrix.hpp"
#include "solve/factors.hpp"
#include "solve/level.hpp"

namespace weft::solve {

/// The levels that Weft builds itself, above those of PETSc.
struct OwnLevels {
  std::span<const partition::Interpolation> spaces;  ///< the finest first
  bool aggregates = false;                           ///< below those
  std::optional<NearNullSpace> near_null_space{};    ///< for a matrix of blocks
  GlobalIndex factorised = 0;     ///< if not 0, they end with a direct solver for at most so many unknowns
  double pressure_smoothing = 0;  ///< see `SolverSetup`
};

/// The levels of a multigrid preconditioner, in a workspace. `builder` is one of PETSc's, which cannot be
/// used afterwards. Given levels get `sweeps` each way, and algebraic ones one. Every call is collective.
class Hierarchy {
 public:
  /// Fewer unknowns to a rank are left to PETSc, which can coarsen across ranks.
  static constexpr GlobalIndex least_aggregated = 500;

  /// Takes all from BoomerAMG, GAMG or PCMG.
  Hierarchy(const Comm& comm, Workspace& workspace, Mat matrix, PC builder, bool symmetric, int sweeps);

  /// Builds the top ones on the threads, and gives the builder the coarse problem.
  Hierarchy(const Comm& comm, Workspace& workspace, const RankView& matrix, OwnLevels own, PC builder,
            bool symmetric, int sweeps);

  /// False where aggregation could not coarsen the finest matrix.
  bool has_own_levels() const { return has_own_levels_; }

  /// y = A x
  void multiply(const Workspace::Vector& x, const Workspace::Vector& y);
  /// One V-cycle for A x = b, from 0.
  void cycle(const Workspace::Vector& b, const Workspace::Vector& x) { cycle(0, b, x); }

 private:
  struct Stage {
    Index rows = 0;
    int sweeps = 1;
    std::unique_ptr<Level> level;
    std::unique_ptr<DistributedMatrix> inverse;  ///< in its place, on a last stage that is small
    std::unique_ptr<CoarseFactors> factors;      ///< likewise
    std::unique_ptr<DistributedMatrix> restriction, interpolation;  ///< to and from the next
    Workspace::Vector b, x, residual;

    void connect(const Comm& comm, Workspace& workspace, RankRows down, RankRows up);
  };

  void add_own_stage(const RankView& matrix);
  /// Adds a stage, and returns the matrix of the next.
  RankRows coarsen(const RankView& matrix, RankRows interpolation);
  void add_petsc_levels(PC builder, Mat matrix, int sweeps);
  void add_stages_of(PC builder, int sweeps);
  void add_stage(Mat matrix);
  void make_vectors();
  void connect_last_stages(Mat interpolation);
  void cycle(std::size_t level, const Workspace::Vector& b, const Workspace::Vector& x);

  Comm comm_;
  Workspace& workspace_;
  bool symmetric_;
  bool has_own_levels_ = false;
  // While the levels of a flow are built: the component of each of the last one's unknowns, and the
  // pressure's.
  Array<int> components_;
  int pressure_ = -1;
  double pressure_smoothing_ = 0;
  std::vector<Stage> stages_;  ///< the finest first
};

}  // namespace weft::solve
