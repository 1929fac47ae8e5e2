#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "base/comm.hpp"

namespace weft::inline base {

/// The ranks that share this rank's memory. Making one is collective.
class Node : public Subgroup {
 public:
  explicit Node(const Comm& comm);
};

/// Sets the number of threads of every rank, and returns it: `requested`, else OMP_NUM_THREADS, else the
/// cores that a rank is bound to, less those it must leave to other ranks on its node, but no more than are
/// `useful`. Warns when the threads on a node outnumber its cores. Collective.
int start_threads(const Comm& comm, std::optional<int> requested, double useful = HUGE_VAL);

struct Placement {
  int nodes = 1;
  bool oversubscribed = false;  ///< on any node
};

/// Prints the report's line on the nodes, and the cores that the first node's ranks are bound to. Collective.
Placement report_placement(const Comm& comm, int threads);

struct Cores {
  int present = 0;  ///< in this machine
  int usable = 0;   ///< by this process
};
Cores count_cores();

/// Lets the calling thread use all of the process's cores, although OpenMP has pinned the one that made it.
void unpin_thread();

enum class Affinity : std::uint8_t { compact, scattered };
/// Calls `work` with the threads pinned among the process's processors: to neighbouring ones, filling each
/// core first, or as far apart as they go. Returns those processors, by the system's numbers.
std::vector<int> with_affinity(Affinity affinity, const std::function<void()>& work);

/// Whether `start_threads` has found all of this process's cores in one NUMA node.
bool has_uniform_memory();

/// This rank's place among the ranks on its node. Collective.
int rank_on_node(const Comm& comm);

/// The most memory this process has had resident, in MB.
double peak_memory_mb();

}  // namespace weft::inline base
