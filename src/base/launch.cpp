#include "base/launch.hpp"

#include <omp.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/error.hpp"

namespace weft::inline base {
namespace {

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

/// Under srun without PMIx, Open MPI 4 aborts unless it was built with one of SLURM's older interfaces.
bool srun_is_out_of_reach() {
#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
  if (!is_set("SLURM_STEP_ID") || is_set("PMIX_RANK")) return false;
  // The tool interface stays open: closing it before MPI starts would unload what MPI needs.
  int ignored = 0;
  if (MPI_T_init_thread(MPI_THREAD_FUNNELED, &ignored) != MPI_SUCCESS) return false;
  return std::ranges::none_of(
      std::array{"pmix_s1_major_version", "pmix_s2_major_version", "pmix_cray_major_version"},
      [&](const char* name) { return MPI_T_cvar_get_index(name, &ignored) == MPI_SUCCESS; });
#else
  return false;
#endif
}

/// "Open MPI v4.1.4", "MPICH Version: 4.0.2"
std::string mpi_name() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  std::string name = text.data();
  std::ranges::replace(name, '\t', ' ');
  return name.substr(0, name.find_first_of(",\n"));
}

/// The variable in which the launcher says how many processes it started, or null. An mpirun comes before
/// srun, which it may have used to start its own daemons.
const char* size_variable() {
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE"}) {
    if (is_set(variable)) return variable;
  }
  // A command typed into the shell of `srun --ntasks=4 --pty bash` runs once.
  const bool typed = is_set("SLURM_PTY_PORT") && isatty(STDIN_FILENO) != 0;
  return is_set("SLURM_STEP_NUM_TASKS") && !typed ? "SLURM_STEP_NUM_TASKS" : nullptr;
}

}  // namespace

// GNU OpenMP reads its environment before `main`, so the program must start again, which takes some
// milliseconds.
void limit_spinning(char** argv) {
  if (is_set("GOMP_SPINCOUNT") || is_set("OMP_WAIT_POLICY") || omp_get_num_procs() == 1 ||
      omp_get_num_places() > 0)
    return;
  setenv("GOMP_SPINCOUNT", "3000", 0);
  execv(reinterpret_cast<const char*>(getauxval(AT_EXECFN)), argv);  // NOLINT(performance-no-int-to-ptr)
}

void start_mpi(int thread_support) {
  // With SLURM hidden from it, Open MPI starts alone, and `refuse_separate_copies` can say what is wrong.
  const bool out_of_reach = srun_is_out_of_reach();
  if (out_of_reach) unsetenv("SLURM_NODELIST");
  // Started without a launcher, Open MPI would fork a daemon and probe for networks, which takes longer than
  // a small case. Other MPIs ignore these variables.
  if (out_of_reach || std::ranges::none_of(std::array{"PMIX_RANK", "PMI_RANK", "SLURM_STEP_ID"}, is_set)) {
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    setenv("OMPI_MCA_pml", "ob1", 0);
    setenv("OMPI_MCA_btl", "self", 0);
  }
  // Open MPI's default for a short MPI_Iallreduce goes up a tree and down again. Recursive doubling, which
  // its MPI_Allreduce uses, waits for half as many messages.
  setenv("OMPI_MCA_coll_libnbc_iallreduce_algorithm", "recursive_doubling", 0);
  // Only cores are wanted of hwloc, and listing OpenCL devices would load their compilers into every rank.
  setenv("HWLOC_PLUGINS_BLACKLIST", "hwloc_opencl,hwloc_gl", 0);
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, thread_support, &provided);
}

void refuse_separate_copies(const Comm& world) {
  const char* variable = size_variable();
  if (world.size() > 1 || variable == nullptr) return;
  const char* value = std::getenv(variable);
  const long copies = value != nullptr ? std::strtol(value, nullptr, 10) : 0;
  if (copies <= 1) return;
  throw InputError(
      "the launcher started {} separate copies of Weft, not one job of {} ranks, because it does not match "
      "Weft's MPI, {}. Use {}that MPI's own launcher, {}. If separate copies are meant, unset {} in each.",
      copies, copies, mpi_name(),
      is_set("SLURM_STEP_ID") ? "srun --mpi=pmix (for MPICH, --mpi=pmi2; see srun --mpi=list), or " : "",
      WEFT_MPIEXEC, variable);
}

}  // namespace weft::inline base
