#include "solve/factorisation.hpp"

#include <exception>

#include "solve/ksp.hpp"
#include "solve/presets.hpp"

namespace weft {

struct Factorisation::Objects {
  BlockMatrix& matrix;
  PetscHandle<Vec, VecDestroy> right_side{}, solution{};
  PetscHandle<PC, PCDestroy> factors{};
};

Factorisation::Factorisation(BlockMatrix& matrix) : objects_(new Objects{matrix}) {
  Objects& o = *objects_;
  MPI_Comm comm = matrix.comm().handle();
  const PetscInt rows = matrix.pattern().inner.size() * matrix.width();
  set_factors_defaults();
  matrix.comm().sync();
  for (auto* vector : {&o.right_side, &o.solution})
    check_petsc(VecCreateMPIWithArray(comm, matrix.width(), rows, PETSC_DETERMINE, nullptr, vector->renew()));
  check_petsc(PCCreate(comm, o.factors.renew()));
  check_petsc(PCSetOptionsPrefix(o.factors, "factors_"));
  check_options(PCSetFromOptions(o.factors));
}

// MUMPS waits for all ranks as it is destroyed, and an error may have struck only this one.
Factorisation::~Factorisation() {
  if (std::uncaught_exceptions() > 0 && objects_->matrix.comm().size() > 1) objects_->factors.release();
}

void Factorisation::factorise() {
  Mat matrix = objects_->matrix.publish();
  check_petsc(PCSetOperators(objects_->factors, matrix, matrix));
  check_petsc(PCSetErrorIfFailure(objects_->factors, PETSC_TRUE));
  check_petsc(PCSetUp(objects_->factors));
}

void Factorisation::solve(std::span<const double> right_side, std::span<double> solution) {
  Objects& o = *objects_;
  o.matrix.comm().sync();
  check_petsc(VecPlaceArray(o.right_side, right_side.data()));
  check_petsc(VecPlaceArray(o.solution, solution.data()));
  check_petsc(PCApply(o.factors, o.right_side, o.solution));
  check_petsc(VecResetArray(o.right_side));
  check_petsc(VecResetArray(o.solution));
}

}  // namespace weft
