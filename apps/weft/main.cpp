#include <mpi.h>

#include <csignal>
#include <cstdlib>

#include "command_line.hpp"

int main(int argc, char** argv) {
  // Started without a launcher, Open MPI would fork a daemon and probe for networks, which takes longer than
  // a small case. Other MPIs ignore these variables.
  if (std::getenv("PMIX_RANK") == nullptr && std::getenv("PMI_RANK") == nullptr &&
      std::getenv("SLURM_PROCID") == nullptr) {
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    setenv("OMPI_MCA_pml", "ob1", 0);
    setenv("OMPI_MCA_btl", "self", 0);
  }
  // Only cores are wanted of hwloc, and listing OpenCL devices would load their compilers into every rank.
  setenv("HWLOC_PLUGINS_BLACKLIST", "hwloc_opencl,hwloc_gl", 0);
  // A file-size limit should give an error that names the file, not end the process.
  std::signal(SIGXFSZ, SIG_IGN);

  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const weft::Status status = weft::run_command(weft::Comm(MPI_COMM_WORLD), {argv + 1, argv + argc});
  MPI_Finalize();
  return static_cast<int>(status);
}
