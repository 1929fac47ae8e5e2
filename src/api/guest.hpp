#pragma once

#include <functional>

#include "base/comm.hpp"
#include "base/log.hpp"
#include "solve/petsc.hpp"

namespace weft::api {

/// Weft inside another program. It talks on a copy of that program's communicator, and leaves the settings of
/// the process as it found them.
class Guest {
 public:
  /// Throws a `Failure` unless PETSc is running and `host` is usable. The root's settings hold. With 0
  /// threads, the work sets their number. Collective.
  Guest(MPI_Comm host, int threads, Verbosity verbosity, Listener listener = {});
  ~Guest();
  Guest(const Guest&) = delete;
  Guest& operator=(const Guest&) = delete;

  MPI_Comm host() const { return host_; }
  const Comm& comm() const { return comm_; }
  int threads() const { return threads_; }

  /// Runs `work` with Weft's settings. If it throws on any rank, all throw the same `Failure`. Collective.
  void visit(const std::function<void(solve::BorrowedPetsc&)>& work) const;

 private:
  MPI_Comm host_;
  Comm comm_;
  int threads_;
  Verbosity verbosity_;
  Listener listener_;
};

}  // namespace weft::api
