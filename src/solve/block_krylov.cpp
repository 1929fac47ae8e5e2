#include "solve/block_krylov.hpp"

#include <fmt/format.h>

#include <exception>

#include "solve/ksp.hpp"

namespace weft {

struct BlockKrylov::Objects {
  /// Calls a map for PETSc, through whose frames no exception may pass.
  PetscErrorCode call(const LinearMap& map, Vec from, Vec to) {
    try {
      const double* in = nullptr;
      double* out = nullptr;
      check_petsc(VecGetArrayRead(from, &in));
      check_petsc(VecGetArrayWrite(to, &out));
      map({in, rows}, {out, rows});
      check_petsc(VecRestoreArrayWrite(to, &out));
      check_petsc(VecRestoreArrayRead(from, &in));
      return static_cast<PetscErrorCode>(0);
    } catch (...) {
      error = std::current_exception();
      return PETSC_ERR_USER;
    }
  }

  static PetscErrorCode multiply(Mat shell, Vec from, Vec to) {
    Objects* self = nullptr;
    PetscCall(MatShellGetContext(shell, static_cast<void*>(&self)));
    return self->call(self->product, from, to);
  }

  static PetscErrorCode precondition(PC shell, Vec from, Vec to) {
    Objects* self = nullptr;
    PetscCall(PCShellGetContext(shell, static_cast<void*>(&self)));
    return self->call(self->preconditioner, from, to);
  }

  BlockMatrix& matrix;
  LinearMap product, preconditioner;
  std::size_t rows = static_cast<std::size_t>(matrix.pattern().inner.size()) * matrix.width();
  std::exception_ptr error{};
  PetscHandle<Mat, MatDestroy> product_shell{};
  PetscHandle<Vec, VecDestroy> right_side{}, solution{};
  PetscHandle<KSP, KSPDestroy> solver{};
};

BlockKrylov::BlockKrylov(BlockMatrix& matrix, LinearMap product, LinearMap preconditioner)
    : objects_(new Objects{matrix, std::move(product), std::move(preconditioner)}) {
  Objects& o = *objects_;
  MPI_Comm comm = matrix.comm().handle();
  const auto rows = static_cast<PetscInt>(o.rows);
  matrix.comm().sync();
  check_petsc(
      MatCreateShell(comm, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE, &o, o.product_shell.renew()));
  check_petsc(
      MatShellSetOperation(o.product_shell, MATOP_MULT, reinterpret_cast<void (*)()>(Objects::multiply)));
  for (auto* vector : {&o.right_side, &o.solution})
    check_petsc(VecCreateMPIWithArray(comm, 1, rows, PETSC_DETERMINE, nullptr, vector->renew()));
  check_petsc(KSPCreate(comm, o.solver.renew()));
  if (o.preconditioner) {
    PC shell = nullptr;
    check_petsc(KSPGetPC(o.solver, &shell));
    check_petsc(PCSetType(shell, PCSHELL));
    check_petsc(PCShellSetContext(shell, &o));
    check_petsc(PCShellSetApply(shell, Objects::precondition));
    check_petsc(KSPSetSkipPCSetFromOptions(o.solver, PETSC_TRUE));
  }
  check_options(KSPSetFromOptions(o.solver));
  watch_true_residual(o.solver);
}

// MUMPS waits for all ranks as it is destroyed, and an error may have struck only this one.
BlockKrylov::~BlockKrylov() {
  if (std::uncaught_exceptions() > 0 && objects_->matrix.comm().size() > 1) objects_->solver.release();
}

std::string BlockKrylov::name(std::string_view own) const {
  KSPType method = nullptr;
  PC preconditioner = nullptr;
  PCType kind = nullptr;
  check_petsc(KSPGetType(objects_->solver, &method));
  check_petsc(KSPGetPC(objects_->solver, &preconditioner));
  check_petsc(PCGetType(preconditioner, &kind));
  return fmt::format("{} + {}", method, objects_->preconditioner || kind == nullptr ? own : kind);
}

void BlockKrylov::accept_matrix() {
  check_petsc(KSPSetOperators(objects_->solver, objects_->product_shell, objects_->matrix.publish()));
  // Schwarz would remember a zero pivot of the last matrix.
  PC preconditioner = nullptr;
  check_petsc(KSPGetPC(objects_->solver, &preconditioner));
  check_petsc(PCSetFailedReason(preconditioner, PC_NOERROR));
}

void BlockKrylov::override_limits(double& tolerance, int& max_iterations) {
  PetscInt most = max_iterations;
  check_options(PetscOptionsGetInt(nullptr, nullptr, "-ksp_max_it", &most, nullptr));
  check_options(PetscOptionsGetReal(nullptr, nullptr, "-ksp_rtol", &tolerance, nullptr));
  max_iterations = static_cast<int>(most);
}

Krylov::Outcome BlockKrylov::solve(std::span<const double> right_side, std::span<double> solution,
                                   double reduction, int max_iterations) {
  Objects& o = *objects_;
  o.matrix.comm().sync();
  return recorded_solve(o.solver, reduction, max_iterations, [&] {
    check_petsc(VecPlaceArray(o.right_side, right_side.data()));
    check_petsc(VecPlaceArray(o.solution, solution.data()));
    const PetscErrorCode code = KSPSolve(o.solver, o.right_side, o.solution);
    if (o.error) std::rethrow_exception(std::exchange(o.error, nullptr));
    check_petsc(code);
    check_petsc(VecResetArray(o.right_side));
    check_petsc(VecResetArray(o.solution));
  });
}

}  // namespace weft
