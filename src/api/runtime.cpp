#include <unistd.h>

#include <cstdlib>
#include <set>

#include "base/error.hpp"
#include "base/launch.hpp"
#include "solve/petsc.hpp"
#include "weft/simulation.hpp"

namespace weft {
namespace {

std::set<std::string> variable_names() {
  std::set<std::string> names;
  for (char** variable = environ; *variable != nullptr; ++variable)
    names.emplace(*variable, std::string_view(*variable).find('='));
  return names;
}

/// What MPI adds to the environment would mislead an `mpirun` that the program goes on to start.
void start_mpi_quietly() {
  const std::set<std::string> before = variable_names();
  start_mpi(MPI_THREAD_SERIALIZED);
  if (Comm(MPI_COMM_WORLD).size() > 1) return;
  for (const std::string& name : variable_names()) {
    if (!before.contains(name)) unsetenv(name.c_str());
  }
}

}  // namespace

// PETSc starts on this rank alone, so that only the ranks which use Weft need come here.
Runtime::Runtime() try {
  int is_started = 0;
  MPI_Initialized(&is_started);
  owns_mpi_ = is_started == 0;
  if (owns_mpi_) start_mpi_quietly();
  refuse_separate_copies(Comm(MPI_COMM_WORLD));
  owns_petsc_ = !solve::petsc_is_started();
  if (owns_petsc_) solve::start_petsc(Comm(MPI_COMM_SELF), "", {});
} catch (const Error& error) {
  throw Failure(Failure::Cause::input, error.what());
}

Runtime::~Runtime() {
  int has_ended = 0;
  MPI_Finalized(&has_ended);
  if (has_ended != 0) return;
  if (owns_petsc_) static_cast<void>(PetscFinalize());
  if (owns_mpi_) MPI_Finalize();
}

}  // namespace weft
