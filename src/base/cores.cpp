#include "base/cores.hpp"

#include <dlfcn.h>
#include <hwloc.h>
#include <omp.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "base/error.hpp"
#include "base/log.hpp"

namespace weft {
namespace {

using CpuSet = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;
using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

Topology load_topology() {
  hwloc_topology_t handle = nullptr;
  if (hwloc_topology_init(&handle) != 0) throw std::bad_alloc();
  Topology topology(handle, hwloc_topology_destroy);
  // Ranks in different control groups must number the cores alike.
  hwloc_topology_set_flags(handle, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  if (hwloc_topology_load(handle) != 0) throw RunError("hwloc cannot find this machine's cores.");
  return topology;
}

CpuSet binding(hwloc_topology_t topology) {
  CpuSet bound(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  if (hwloc_get_cpubind(topology, bound.get(), HWLOC_CPUBIND_THREAD) != 0) {
    throw RunError("hwloc cannot find the cores that this process is bound to.");
  }
  // Under OMP_PLACES this thread is already pinned to one place, and the places record the process's binding.
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> processors(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, processors.data());
    for (const int processor : processors) hwloc_bitmap_set(bound.get(), processor);
  }
  return bound;
}

/// For each core of the node, how many of its hardware threads this process may run on.
std::vector<Index> usable_cores() {
  const Topology topology = load_topology();
  const CpuSet bound = binding(topology.get());
  const CpuSet common(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  const int depth = hwloc_get_type_or_below_depth(topology.get(), HWLOC_OBJ_CORE);
  std::vector<Index> usable(hwloc_get_nbobjs_by_depth(topology.get(), depth));
  for (Index core = 0; core < count_of(usable); ++core) {
    hwloc_bitmap_and(common.get(), bound.get(), hwloc_get_obj_by_depth(topology.get(), depth, core)->cpuset);
    usable[core] = hwloc_bitmap_weight(common.get());
  }
  return usable;
}

}  // namespace

int start_threads(const Comm& comm, std::optional<int> requested) {
  std::vector<Index> usable = usable_cores();
  const Node node(comm);
  usable.resize(node.comm().max(count_of(usable)));
  std::vector<Index> sharers(usable.size());
  std::ranges::transform(usable, sharers.begin(), [](Index count) { return count > 0 ? 1 : 0; });
  node.comm().reduce(sharers, MPI_SUM);

  // A core that n ranks may use counts as 1/n for each, so the shares of a node add up to its cores.
  double cores = 1e-9;
  double hardware_threads = 1e-9;
  for (std::size_t core = 0; core < usable.size(); ++core) {
    if (usable[core] == 0) continue;
    cores += 1.0 / sharers[core];
    hardware_threads += static_cast<double>(usable[core]) / sharers[core];
  }

  if (!requested && std::getenv("OMP_NUM_THREADS") != nullptr) requested = omp_get_max_threads();
  const int wanted = requested.value_or(std::max(1, static_cast<int>(cores)));
  const int threads = comm.min(std::min(wanted, omp_get_thread_limit()));
  if (const double room = comm.min(hardware_threads); threads > room) {
    notice(
        "oversubscribed: each rank runs {} thread{}, but one has only {:.2g} processors to itself. Use fewer "
        "ranks or threads, or bind each rank to more cores.",
        threads, threads == 1 ? "" : "s", room);
  }
  // OpenBLAS would give every rank a thread for each core of the node.
  if (void* limit = dlsym(RTLD_DEFAULT, "openblas_set_num_threads"))
    reinterpret_cast<void (*)(int)>(limit)(1);
  omp_set_dynamic(0);
  omp_set_num_threads(threads);
  return threads;
}

int rank_on_node(const Comm& comm) { return Node(comm).comm().rank(); }

double peak_memory_mb() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

}  // namespace weft
