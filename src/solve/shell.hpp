#pragma once

#include <petscksp.h>

#include <functional>

#include "solve/callback.hpp"
#include "solve/workspace.hpp"

namespace weft::solve {

/// Gives PETSc's CG or GMRES a matrix, a preconditioner and vectors that lie in a workspace. PETSc runs the
/// method, and asks for each product, cycle, sum and norm. Every call is collective.
class Shell {
 public:
  /// Sets its second argument from its first.
  using Map = std::function<void(const Workspace::Vector&, const Workspace::Vector&)>;

  struct System {
    Index rows;
    Map multiply, precondition;
  };

  /// `solver` must not outlive this.
  Shell(const Comm& comm, Workspace& workspace, System system, KSP solver);

  void solve(std::span<const double> right_side, std::span<double> solution);
  void precondition(std::span<const double> residual, std::span<double> correction);

  /// What PETSc's calls work on.
  struct Context {
    Comm comm;
    Workspace& workspace;
    System system;
    KeptError error{};
  };

 private:
  Context context_;
  KSP solver_;
  PetscHandle<Vec, VecDestroy> right_side_, solution_;
};

}  // namespace weft::solve
