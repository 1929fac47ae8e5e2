#include "solve/callback.hpp"

namespace weft::solve {

PetscErrorCode Callback::call(Vec from, Vec to) {
  return attempt([&] {
    PetscInt size = 0;
    const double* in = nullptr;
    double* out = nullptr;
    check_petsc(VecGetLocalSize(from, &size));
    check_petsc(VecGetArrayRead(from, &in));
    check_petsc(VecGetArrayWrite(to, &out));
    map_({in, in + size}, {out, out + size});
    check_petsc(VecRestoreArrayWrite(to, &out));
    check_petsc(VecRestoreArrayRead(from, &in));
    comm_.sync();  // PETSc's own global sums come next, and would hear of no error.
  });
}

Mat Callback::as_matrix(const partition::IndexMap& rows) {
  const auto multiply = [](Mat shell, Vec from, Vec to) -> PetscErrorCode {
    Callback* self = nullptr;
    PetscCall(MatShellGetContext(shell, static_cast<void*>(&self)));
    return self->call(from, to);
  };
  if (matrix_ != nullptr) return matrix_;
  const auto size = static_cast<PetscInt>(rows.owned_size());
  rows.comm.sync();
  check_petsc(MatCreateShell(rows.comm.handle(), size, size, PETSC_DETERMINE, PETSC_DETERMINE, this,
                             matrix_.renew()));
  check_petsc(MatShellSetOperation(matrix_, MATOP_MULT, reinterpret_cast<void (*)()>(+multiply)));
  return matrix_;
}

void Callback::install(PC preconditioner) {
  const auto apply = [](PC shell, Vec from, Vec to) -> PetscErrorCode {
    Callback* self = nullptr;
    PetscCall(PCShellGetContext(shell, static_cast<void*>(&self)));
    return self->call(from, to);
  };
  check_petsc(PCSetType(preconditioner, PCSHELL));
  check_petsc(PCShellSetContext(preconditioner, this));
  check_petsc(PCShellSetApply(preconditioner, apply));
}

// A look costs a global sum, so there is one for the work of some milliseconds.
SignalMonitor::SignalMonitor(const partition::IndexMap& rows)
    : comm_(rows.comm),
      period_(1 + GlobalIndex{100'000} * comm_.size() / std::max<GlobalIndex>(rows.unknowns(), 1)) {}

void SignalMonitor::install(KSP solver) {
  const auto look = [](KSP /*solver*/, PetscInt iteration, PetscReal /*residual*/, void* context) {
    auto& self = *static_cast<SignalMonitor*>(context);
    return self.attempt([&] {
      if (self.comm_.channel().poll_signal != nullptr && (iteration + 1) % self.period_ == 0)
        self.comm_.sync();
    });
  };
  check_petsc(KSPMonitorSet(solver, look, this, nullptr));
}

}  // namespace weft::solve
