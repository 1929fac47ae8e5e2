#include "solve/hierarchy.hpp"

#include <petscksp.h>

#include <stdexcept>

#include "solve/galerkin.hpp"
#include "solve/handle.hpp"
#include "solve/saddle_point.hpp"

namespace weft::solve {
namespace {

/// A product with the inverse of a coarse matrix of this size costs less than the levels below it.
constexpr PetscInt largest_inverted = 200;

/// Aggregation has stalled if it leaves a larger part of the unknowns.
constexpr double least_coarsening = 0.8;

/// A matrix for each level but the finest, the coarsest first.
class LevelMatrices {
 public:
  LevelMatrices(PC builder, PetscErrorCode (*get)(PC, PetscInt*, Mat**)) {
    check_petsc(get(builder, &levels_, &matrices_));
  }
  ~LevelMatrices() {
    for (PetscInt i = 0; i < size(); ++i) static_cast<void>(MatDestroy(&matrices_[i]));
    static_cast<void>(PetscFree(matrices_));
  }
  LevelMatrices(const LevelMatrices&) = delete;
  LevelMatrices& operator=(const LevelMatrices&) = delete;

  PetscInt size() const { return levels_ - 1; }
  Mat operator[](PetscInt i) const { return matrices_[i]; }

 private:
  PetscInt levels_ = 1;
  Mat* matrices_ = nullptr;
};

bool has_type(PC preconditioner, PCType type) {
  PetscBool same = PETSC_FALSE;
  check_petsc(PetscObjectTypeCompare(reinterpret_cast<PetscObject>(preconditioner), type, &same));
  return same == PETSC_TRUE;
}

}  // namespace

Hierarchy::Hierarchy(const Comm& comm, Workspace& workspace, Mat matrix, PC builder, bool symmetric,
                     int sweeps)
    : comm_(comm), workspace_(workspace), symmetric_(symmetric) {
  add_petsc_levels(builder, matrix, has_type(builder, PCMG) ? sweeps : 1);
  make_vectors();
}

Hierarchy::Hierarchy(const Comm& comm, Workspace& workspace, const RankView& matrix, OwnLevels own,
                     PC builder, bool symmetric, int sweeps)
    : comm_(comm), workspace_(workspace), symmetric_(symmetric), pressure_smoothing_(own.pressure_smoothing) {
  // BoomerAMG knows no near-null space, so blocks are aggregated for as long as they can be.

  const GlobalIndex least = own.factorised > 0    ? own.factorised
                            : own.near_null_space ? largest_inverted
                                                  : least_aggregated * comm.size();
  std::optional<RankRows> coarse;
  const auto fine = [&] { return coarse ? coarse->view() : matrix; };
  // A coarser level has the stabilisation of the finer one's cells, which is too weak for its own.
  const auto take_components = [&](double factor) {
    if (own.pressure_smoothing == 0 || !own.near_null_space) return;
    components_ = components_of(comm, fine().columns, *own.near_null_space);
    pressure_ = count_of(own.near_null_space->vectors) - 1;
    if (coarse) stabilise(coarse->rows, components_, pressure_, factor);
  };
  take_components(1);
  for (const partition::Interpolation& space : own.spaces) {
    RankRows interpolation = rows_of(comm, space);
    if (own.near_null_space) own.near_null_space->inject(interpolation.view());
    coarse = coarsen(fine(), std::move(interpolation));
    take_components(2);
    stages_.back().sweeps = sweeps;
  }
  while (own.aggregates && (fine().columns.total() > least || (own.factorised > 0 && !coarse))) {
    RankRows interpolation = !own.near_null_space ? smoothed_aggregation(comm, fine())
                             : symmetric          ? smoothed_aggregation(comm, fine(), *own.near_null_space)
                             : pressure_ >= 0
                                 ? aggregation_by_components(comm, fine(), components_, *own.near_null_space)
                                 : plain_aggregation(comm, fine().rows, *own.near_null_space);
    const auto left = static_cast<double>(interpolation.columns.total());
    if (left > least_coarsening * static_cast<double>(fine().columns.total())) break;
    if (left == 0) {
      add_own_stage(fine());
      make_vectors();
      return;
    }
    coarse = coarsen(fine(), std::move(interpolation));
    take_components(3);
    // On a rank's share, the coarser levels are small enough for the heap, which cannot use spare pages.
    if (comm.size() > 1) release_spare_memory();
  }
  PetscHandle<Mat, MatDestroy> rest;
  make_petsc_matrix(comm, fine(), rest.renew());
  if (own.factorised > 0) {
    add_own_stage(fine());
    stages_.back().factors = std::make_unique<CoarseFactors>(comm, rest, builder);
  } else {
    add_petsc_levels(builder, rest, 1);
  }
  make_vectors();
}

void Hierarchy::add_own_stage(const RankView& matrix) {
  has_own_levels_ = true;
  const bool finest = stages_.empty();
  Stage& stage = stages_.emplace_back();
  stage.rows = matrix.rows.size();
  const Array<double> to_factorise =
      pressure_ < 0 ? Array<double>()
                    : values_to_smooth(matrix.rows, components_, pressure_, pressure_smoothing_);
  stage.level = make_level(
      comm_, workspace_, matrix,
      {.symmetric = symmetric_, .multiplies = finest, .may_round = finest, .to_factorise = to_factorise});
}

RankRows Hierarchy::coarsen(const RankView& matrix, RankRows interpolation) {
  RankRows restriction = transposed(comm_, interpolation.view());
  RankRows coarse = galerkin_product(comm_, restriction.view(), matrix, interpolation.view());
  auto down = std::make_unique<DistributedMatrix>(comm_, workspace_, std::move(restriction));
  auto up = std::make_unique<DistributedMatrix>(comm_, workspace_, std::move(interpolation));
  add_own_stage(matrix);  // Last, so that it takes the memory that the rest has freed.
  stages_.back().restriction = std::move(down);
  stages_.back().interpolation = std::move(up);
  return coarse;
}

void Hierarchy::Stage::connect(const Comm& comm, Workspace& workspace, RankRows down, RankRows up) {
  restriction = std::make_unique<DistributedMatrix>(comm, workspace, std::move(down));
  interpolation = std::make_unique<DistributedMatrix>(comm, workspace, std::move(up));
}

void Hierarchy::add_petsc_levels(PC builder, Mat matrix, int sweeps) {
  add_stage(matrix);
  if (stages_.back().inverse) return;
  check_petsc(PCSetOperators(builder, matrix, matrix));
  comm_.sync();
  check_petsc(PCSetUp(builder));
  add_stages_of(builder, sweeps);
}

void Hierarchy::make_vectors() {
  for (Stage& stage : stages_) {
    stage.residual = workspace_.vector(stage.rows);
    if (&stage == stages_.data()) continue;
    for (Workspace::Vector* vector : {&stage.b, &stage.x}) *vector = workspace_.vector(stage.rows);
  }
}

void Hierarchy::add_stages_of(PC builder, int sweeps) {
  comm_.sync();
  const LevelMatrices interpolations(builder, PCGetInterpolations);
  const LevelMatrices operators(builder, PCGetCoarseOperators);
  for (PetscInt level = operators.size() - 1; level >= 0 && !stages_.back().inverse; --level) {
    stages_.back().sweeps = sweeps;
    add_stage(operators[level]);
    connect_last_stages(interpolations[level]);
  }
  if (stages_.back().inverse || !has_type(builder, PCMG)) return;
  KSP coarsest = nullptr;
  check_petsc(PCMGGetCoarseSolve(builder, &coarsest));
  check_petsc(KSPGetPC(coarsest, &builder));
  comm_.sync();
  check_petsc(PCSetUp(builder));
  add_stages_of(builder, 1);
}

void Hierarchy::add_stage(Mat matrix) {
  const bool finest = stages_.empty();
  Stage& stage = stages_.emplace_back();
  PetscInt rows = 0;
  check_petsc(MatGetLocalSize(matrix, &rows, nullptr));
  stage.rows = static_cast<Index>(rows);
  if (!finest && comm_.sum<GlobalIndex>(stage.rows) <= largest_inverted) {
    if (std::optional<RankRows> inverse = rows_of_inverse(comm_, matrix)) {
      stage.inverse = std::make_unique<DistributedMatrix>(comm_, workspace_, std::move(*inverse));
      return;
    }
  }
  stage.level = make_level(comm_, workspace_, rows_of(comm_, matrix).view(),
                           {.symmetric = symmetric_, .multiplies = finest});
}

void Hierarchy::connect_last_stages(Mat interpolation) {
  RankRows up = rows_of(comm_, interpolation);
  RankRows down = transposed(comm_, up.view());
  stages_[stages_.size() - 2].connect(comm_, workspace_, std::move(down), std::move(up));
}

void Hierarchy::multiply(const Workspace::Vector& x, const Workspace::Vector& y) {
  stages_[0].level->multiply(x, y);
}

// A last level that is too large to invert is one that needs no coarsening, so smoothing solves it well
// enough.
void Hierarchy::cycle(std::size_t level, const Workspace::Vector& b, const Workspace::Vector& x) {
  Stage& stage = stages_[level];
  if (stage.inverse) return stage.inverse->multiply(1, b, nullptr, x);
  if (stage.factors) return stage.factors->solve(workspace_, b, x);
  stage.level->presmooth(stage.sweeps, b, x, stage.residual);
  if (level + 1 < stages_.size()) {
    const Stage& next = stages_[level + 1];
    stage.restriction->multiply(1, stage.residual, nullptr, next.b);
    cycle(level + 1, next.b, next.x);
    stage.interpolation->multiply(1, next.x, &x, x);
  }
  stage.level->postsmooth(stage.sweeps, b, x, stage.residual);
}

}  // namespace weft::solve
