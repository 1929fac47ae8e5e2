#include "solve/factors.hpp"

#include <exception>

namespace weft::solve {

CoarseFactors::CoarseFactors(const Comm& comm, Mat matrix, PC solver) : comm_(comm) {
  comm.sync();
  check_petsc(PetscObjectReference(reinterpret_cast<PetscObject>(*solver_.renew() = solver)));
  check_petsc(MatCreateVecs(matrix, solution_.renew(), right_side_.renew()));
  check_petsc(PCSetOperators(solver, matrix, matrix));
  check_petsc(PCSetUp(solver));
}

// MUMPS waits for all ranks, when an error may have struck only this one.
CoarseFactors::~CoarseFactors() {
  if (std::uncaught_exceptions() > 0 && comm_.size() > 1) solver_.release();
}

void CoarseFactors::solve(Workspace& workspace, const Workspace::Vector& b,
                          const Workspace::Vector& x) const {
  double* given = nullptr;
  check_petsc(VecGetArrayWrite(right_side_, &given));
  workspace.read(b, {given, given + b.size});
  check_petsc(VecRestoreArrayWrite(right_side_, &given));
  comm_.sync();
  check_petsc(PCApply(solver_, right_side_, solution_));
  const double* found = nullptr;
  check_petsc(VecGetArrayRead(solution_, &found));
  workspace.write(x, {found, found + x.size});
  check_petsc(VecRestoreArrayRead(solution_, &found));
}

}  // namespace weft::solve
