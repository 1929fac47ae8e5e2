// Counts the traffic through MPI's profiling interface, so that PETSc's, hypre's and HDF5's is counted with
// Weft's own. Each function here stands in front of MPI's of the same name.
#include <mpi.h>

#include <unordered_map>
#include <utility>

#include "base/traffic.hpp"

namespace {

using weft::GlobalIndex;
using weft::traffic_so_far;

bool has_waited = true;  // since the last message
std::unordered_map<MPI_Request, GlobalIndex> persistent_sends;

GlobalIndex bytes_of(MPI_Count count, MPI_Datatype type) {
  MPI_Count size = 0;
  PMPI_Type_size_x(type, &size);
  return count * size;
}

void count_message(GlobalIndex bytes) {
  ++traffic_so_far.messages;
  traffic_so_far.bytes += bytes;
  traffic_so_far.exchanges += std::exchange(has_waited, false) ? 1 : 0;
}

void count_start(MPI_Request request) {
  if (const auto send = persistent_sends.find(request); send != persistent_sends.end())
    count_message(send->second);
}

void count_collective(MPI_Comm comm) {
  int ranks = 1;
  PMPI_Comm_size(comm, &ranks);
  traffic_so_far.global_sums += ranks > 1 ? 1 : 0;
  has_waited = true;
}

}  // namespace

// Other libraries must see these functions, and MPICH's header does not say so.
#define WEFT_VISIBLE [[gnu::visibility("default")]]

// NOLINTBEGIN(*-macro-parentheses, *-inconsistent-declaration-parameter-name, *-identifier-naming)
#define WEFT_COUNT(name, count, parameters, arguments) \
  WEFT_VISIBLE int MPI_##name parameters {             \
    count;                                             \
    return PMPI_##name arguments;                      \
  }

// clang-format off
// MPI 4 has a second set of functions, for large counts, of which PETSc uses these.
#define WEFT_COUNT_WITH(suffix, Count)                                                                                \
  WEFT_COUNT(Send##suffix, count_message(bytes_of(n, type)),                                                          \
             (const void* in, Count n, MPI_Datatype type, int to, int tag, MPI_Comm comm), (in, n, type, to, tag, comm)) \
  WEFT_COUNT(Isend##suffix, count_message(bytes_of(n, type)),                                                         \
             (const void* in, Count n, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request* request),      \
             (in, n, type, to, tag, comm, request))                                                                   \
  WEFT_COUNT(Recv##suffix, has_waited = true,                                                                         \
             (void* out, Count n, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Status* status),           \
             (out, n, type, from, tag, comm, status))                                                                 \
  WEFT_COUNT(Allreduce##suffix, count_collective(comm),                                                               \
             (const void* in, void* out, Count n, MPI_Datatype type, MPI_Op op, MPI_Comm comm),                       \
             (in, out, n, type, op, comm))                                                                            \
  WEFT_VISIBLE int MPI_Send_init##suffix(const void* in, Count n, MPI_Datatype type, int to, int tag, MPI_Comm comm,  \
                                         MPI_Request* request) {                                                      \
    const int code = PMPI_Send_init##suffix(in, n, type, to, tag, comm, request);                                     \
    persistent_sends[*request] = bytes_of(n, type);                                                                   \
    return code;                                                                                                      \
  }
WEFT_COUNT_WITH(, int)
#if MPI_VERSION >= 4
WEFT_COUNT_WITH(_c, MPI_Count)
#endif

WEFT_COUNT(Issend, count_message(bytes_of(n, type)),
           (const void* in, int n, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request* request),
           (in, n, type, to, tag, comm, request))
WEFT_COUNT(Start, count_start(*request), (MPI_Request* request), (request))
WEFT_COUNT(Startall, for (int i = 0; i < n; ++i) count_start(requests[i]), (int n, MPI_Request* requests), (n, requests))
WEFT_COUNT(Request_free, persistent_sends.erase(*request), (MPI_Request* request), (request))

WEFT_COUNT(Wait, has_waited = true, (MPI_Request* request, MPI_Status* status), (request, status))
WEFT_COUNT(Waitall, has_waited = true, (int n, MPI_Request* requests, MPI_Status* statuses), (n, requests, statuses))
WEFT_COUNT(Waitany, has_waited = true, (int n, MPI_Request* requests, int* which, MPI_Status* status),
           (n, requests, which, status))
WEFT_COUNT(Testall, has_waited = true, (int n, MPI_Request* requests, int* done, MPI_Status* statuses),
           (n, requests, done, statuses))

WEFT_COUNT(Barrier, count_collective(comm), (MPI_Comm comm), (comm))
WEFT_COUNT(Ibarrier, count_collective(comm), (MPI_Comm comm, MPI_Request* request), (comm, request))
WEFT_COUNT(Bcast, count_collective(comm), (void* data, int n, MPI_Datatype type, int root, MPI_Comm comm),
           (data, n, type, root, comm))
WEFT_COUNT(Iallreduce, count_collective(comm),
           (const void* in, void* out, int n, MPI_Datatype type, MPI_Op op, MPI_Comm comm, MPI_Request* request),
           (in, out, n, type, op, comm, request))
WEFT_COUNT(Scan, count_collective(comm),
           (const void* in, void* out, int n, MPI_Datatype type, MPI_Op op, MPI_Comm comm), (in, out, n, type, op, comm))
WEFT_COUNT(Alltoall, count_collective(comm),
           (const void* in, int n, MPI_Datatype type, void* out, int m, MPI_Datatype out_type, MPI_Comm comm),
           (in, n, type, out, m, out_type, comm))
WEFT_COUNT(Allgather, count_collective(comm),
           (const void* in, int n, MPI_Datatype type, void* out, int m, MPI_Datatype out_type, MPI_Comm comm),
           (in, n, type, out, m, out_type, comm))
WEFT_COUNT(Allgatherv, count_collective(comm),
           (const void* in, int n, MPI_Datatype type, void* out, const int* counts, const int* starts,
            MPI_Datatype out_type, MPI_Comm comm), (in, n, type, out, counts, starts, out_type, comm))
WEFT_COUNT(Gatherv, count_collective(comm),
           (const void* in, int n, MPI_Datatype type, void* out, const int* counts, const int* starts,
            MPI_Datatype out_type, int root, MPI_Comm comm), (in, n, type, out, counts, starts, out_type, root, comm))
// clang-format on
// NOLINTEND(*-macro-parentheses, *-inconsistent-declaration-parameter-name, *-identifier-naming)
