#pragma once

#include "base/comm.hpp"

namespace weft::inline base {

/// Has a waiting thread sleep after some tens of microseconds, where it would spin for milliseconds on a core
/// that the thread it waits for may need. Threads that the user has pinned, or given a policy, stay as they
/// are. Call it first in `main`.
void limit_spinning(char** argv);

/// Starts MPI, in a way that suits the launcher or the lack of one.
void start_mpi(int thread_support = MPI_THREAD_FUNNELED);

/// Throws an `InputError` if a launcher started several processes that MPI did not join, as one from another
/// MPI does. Each of them would do the whole job, and write the same files.
void refuse_separate_copies(const Comm& world);

}  // namespace weft::inline base
