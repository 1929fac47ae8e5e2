#include <mpi.h>

#include <csignal>

#include "base/launch.hpp"
#include "command_line.hpp"

int main(int argc, char** argv) {
  weft::limit_spinning(argv);
  // A file-size limit should give an error that names the file, not end the process.
  std::signal(SIGXFSZ, SIG_IGN);

  weft::start_mpi();
  const weft::Status status = weft::run_command(weft::Comm(MPI_COMM_WORLD), {argv + 1, argv + argc});
  MPI_Finalize();
  return static_cast<int>(status);
}
