#pragma once

#include <petscksp.h>

#include <exception>

#include "solve/handle.hpp"
#include "solve/krylov.hpp"

namespace weft::solve {

/// Runs Weft's code for PETSc, through whose frames no exception can pass.
class KeptError {
 public:
  template <class Work>
  PetscErrorCode attempt(Work&& work) {
    try {
      work();
      return PetscErrorCode{};
    } catch (...) {
      error_ = std::current_exception();
      return static_cast<PetscErrorCode>(PETSC_ERR_USER);
    }
  }

  /// Throws what the work threw, once PETSc has returned.
  void rethrow() {
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

 private:
  std::exception_ptr error_;
};

/// A `LinearMap` as PETSc's matrix or preconditioner, which must not outlive it.
class Callback : public KeptError {
 public:
  Callback(const Comm& comm, LinearMap map) : comm_(comm), map_(std::move(map)) {}

  explicit operator bool() const { return static_cast<bool>(map_); }

  /// Collective.
  Mat as_matrix(const partition::IndexMap& rows);
  void install(PC preconditioner);

 private:
  PetscErrorCode call(Vec from, Vec to);

  Comm comm_;
  LinearMap map_;
  PetscHandle<Mat, MatDestroy> matrix_;
};

/// Lets a signal interrupt a solver that makes its own global sums. It must outlive that.
class SignalMonitor : public KeptError {
 public:
  explicit SignalMonitor(const partition::IndexMap& rows);
  void install(KSP solver);

 private:
  Comm comm_;
  GlobalIndex period_;  ///< in iterations
};

}  // namespace weft::solve
