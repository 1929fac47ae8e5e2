#pragma once

#include <optional>

#include "base/comm.hpp"

namespace weft {

/// The ranks that share this rank's memory. Making one is collective.
class Node {
 public:
  explicit Node(const Comm& comm) {
    comm.sync();
    MPI_Comm_split_type(comm.handle(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &handle_);
  }
  ~Node() { MPI_Comm_free(&handle_); }
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  Comm comm() const { return Comm(handle_); }

 private:
  MPI_Comm handle_{};
};

/// Sets the number of threads of every rank, and returns it: `requested`, else OMP_NUM_THREADS, else the
/// cores that a rank is bound to, less those it must leave to other ranks on its node. Warns when the threads
/// on a node outnumber its cores. Collective.
int start_threads(const Comm& comm, std::optional<int> requested);

/// This rank's place among the ranks on its node. Collective.
int rank_on_node(const Comm& comm);

/// The most memory this process has had resident, in MB.
double peak_memory_mb();

}  // namespace weft
