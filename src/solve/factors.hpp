#pragma once

#include <petscksp.h>

#include "base/comm.hpp"
#include "solve/handle.hpp"
#include "solve/workspace.hpp"

namespace weft::solve {

/// The direct solver of a multigrid cycle's coarsest level. Every call is collective.
class CoarseFactors {
 public:
  /// It shares `solver`, which PETSc's options have made one that factorises.
  CoarseFactors(const Comm& comm, Mat matrix, PC solver);
  ~CoarseFactors();
  CoarseFactors(const CoarseFactors&) = delete;
  CoarseFactors& operator=(const CoarseFactors&) = delete;

  void solve(Workspace& workspace, const Workspace::Vector& b, const Workspace::Vector& x) const;

 private:
  Comm comm_;
  PetscHandle<PC, PCDestroy> solver_;
  PetscHandle<Vec, VecDestroy> right_side_, solution_;
};

}  // namespace weft::solve
