#include "api/guest.hpp"

#include <dlfcn.h>
#include <hdf5.h>
#include <omp.h>

#include <cfenv>

#include "base/error.hpp"
#include "base/log.hpp"
#include "weft/weft.hpp"

namespace weft::api {
namespace {

void require_petsc() {
  if (solve::petsc_is_started()) return;
  throw Failure(Failure::Cause::input,
                "PETSc is not running. Use Weft between PetscInitialize and PetscFinalize.");
}

/// Nothing can be agreed without a communicator, so each rank throws for itself here.
MPI_Comm duplicate(MPI_Comm host) {
  require_petsc();
  if (host == MPI_COMM_NULL) {
    throw Failure(Failure::Cause::input,
                  "the communicator is MPI_COMM_NULL. Make a model only on the ranks that belong to it.");
  }
  int joins_two_groups = 0;
  MPI_Comm_test_inter(host, &joins_two_groups);
  if (joins_two_groups != 0) {
    throw Failure(Failure::Cause::input,
                  "the communicator joins two groups. Merge them first, with MPI_Intercomm_merge.");
  }
  MPI_Comm copy = MPI_COMM_NULL;
  if (MPI_Comm_dup(host, &copy) != MPI_SUCCESS)
    throw Failure(Failure::Cause::run, "MPI cannot copy the communicator. Keep fewer models at a time.");
  // Weft does not look at what MPI returns, whatever the host does.
  MPI_Comm_set_errhandler(copy, MPI_ERRORS_ARE_FATAL);
  return copy;
}

/// Puts back what Weft changes in the whole process.
class HostSettings {
 public:
  HostSettings(int threads, const Listener& listener) {
    set_listener(listener);
    // Assembly marks a bad coefficient with NaN, which must not trap.
    std::feholdexcept(&arithmetic_);
    H5Eget_auto2(H5E_DEFAULT, &hdf5_handler_, &hdf5_context_);
    if (blas_threads_ > 0) set_blas_threads_(1);
    omp_set_dynamic(0);
    if (threads > 0) omp_set_num_threads(threads);
  }

  ~HostSettings() {
    set_listener({});
    release_spare_memory();
    // An OpenBLAS that uses OpenMP sets OpenMP's count with its own, so it goes first.
    if (blas_threads_ > 0) set_blas_threads_(blas_threads_);
    omp_set_num_threads(threads_);
    omp_set_dynamic(dynamic_);
    H5Eset_auto2(H5E_DEFAULT, hdf5_handler_, hdf5_context_);
    std::fesetenv(&arithmetic_);
  }

  HostSettings(const HostSettings&) = delete;
  HostSettings& operator=(const HostSettings&) = delete;

 private:
  template <class Function>
  static Function* if_loaded(const char* name) {
    return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
  }

  int threads_ = omp_get_max_threads();
  int dynamic_ = omp_get_dynamic();
  int (*get_blas_threads_)() = if_loaded<int()>("openblas_get_num_threads");
  void (*set_blas_threads_)(int) = if_loaded<void(int)>("openblas_set_num_threads");
  int blas_threads_ = get_blas_threads_ != nullptr && set_blas_threads_ != nullptr ? get_blas_threads_() : 0;
  H5E_auto2_t hdf5_handler_ = nullptr;
  void* hdf5_context_ = nullptr;
  std::fenv_t arithmetic_{};
};

}  // namespace

Guest::Guest(MPI_Comm host, int threads, Verbosity verbosity, Listener listener)
    : host_(host),
      comm_(duplicate(host)),
      threads_(threads),
      verbosity_(comm_.is_root() ? verbosity : Verbosity::silent),
      listener_(std::move(listener)) {
  MPI_Bcast(&threads_, 1, MPI_INT, 0, comm_.handle());
}

// A model in `main` usually outlives PetscFinalize. PETSc could then no longer clear what it has attached to
// the communicator, so that is left to MPI.
Guest::~Guest() {
  release_spare_memory();
  int ended = 0;
  MPI_Finalized(&ended);
  MPI_Comm handle = comm_.handle();
  if (ended == 0 && PetscFinalizeCalled == PETSC_FALSE) MPI_Comm_free(&handle);
}

void Guest::visit(const std::function<void(solve::BorrowedPetsc&)>& work) const {
  require_petsc();
  const HostSettings settings(threads_, listener_);
  set_verbosity(verbosity_);
  try {
    agree(comm_, [&] {
      solve::BorrowedPetsc petsc;
      work(petsc);
    });
  } catch (const Error& error) {
    throw Failure(error.status() == Status::bad_input ? Failure::Cause::input : Failure::Cause::run,
                  error.what());
  }
}

}  // namespace weft::api
