#include "base/cores.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <hwloc.h>
#include <omp.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <memory>
#include <sstream>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "base/threads.hpp"

namespace weft::inline base {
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

/// Loaded once, since that is slow when a large node's ranks all do it.
hwloc_topology_t this_machine() {
  static const Topology topology = load_topology();
  return topology.get();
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
  hwloc_topology_t topology = this_machine();
  const CpuSet bound = binding(topology);
  const CpuSet common(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  const int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
  std::vector<Index> usable(hwloc_get_nbobjs_by_depth(topology, depth));
  for (Index core = 0; core < count_of(usable); ++core) {
    hwloc_bitmap_and(common.get(), bound.get(), hwloc_get_obj_by_depth(topology, depth, core)->cpuset);
    usable[core] = hwloc_bitmap_weight(common.get());
  }
  return usable;
}

/// A rank's part of its node. A core that n ranks may use counts as 1/n for each, so the parts add up.
struct Room {
  double cores = 1e-9;
  double hardware_threads = 1e-9;
  /// OpenMP pins threads from a rank's first core on, so ranks with the same first core pile up on it.
  bool piled_up = false;
};

Room room_of(const Comm& node, std::vector<Index> usable) {
  usable.resize(node.max(count_of(usable)));
  std::vector<Index> sharers(usable.size());
  std::ranges::transform(usable, sharers.begin(), [](Index count) { return count > 0 ? 1 : 0; });
  const auto first = static_cast<Index>(std::ranges::find(sharers, 1) - sharers.begin());
  node.reduce(sharers, MPI_SUM);

  Room room;
  for (std::size_t core = 0; core < usable.size(); ++core) {
    if (usable[core] == 0) continue;
    room.cores += 1.0 / sharers[core];
    room.hardware_threads += static_cast<double>(usable[core]) / sharers[core];
  }
  const auto alike = std::ranges::count(node.all_gather(std::array{first}), first);
  room.piled_up =
      omp_get_proc_bind() != omp_proc_bind_false && first < count_of(usable) && alike > usable[first];
  return room;
}

bool uniform_memory = false;

int numa_nodes_in_use() {
  const CpuSet nodes(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  hwloc_cpuset_to_nodeset(this_machine(), binding(this_machine()).get(), nodes.get());
  return hwloc_bitmap_weight(nodes.get());
}

/// "0-3,8"
std::string cores_text(const std::vector<Index>& usable) {
  const CpuSet cores(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  for (Index core = 0; core < count_of(usable); ++core) {
    if (usable[core] > 0) hwloc_bitmap_set(cores.get(), core);
  }
  std::array<char, 24> text{};
  const int length = hwloc_bitmap_list_snprintf(text.data(), text.size(), cores.get());
  const std::string_view shown = text.data();
  return length < count_of(text) ? std::string(shown)
                                 : fmt::format("{},...", shown.substr(0, shown.rfind(',')));
}

/// "64 ranks on cores 0-1 | 2-3 | 4-5 | 6-7 | ... | 126-127"
std::string binding_text(const Comm& node, const std::vector<Index>& usable) {
  constexpr std::ptrdiff_t first_few = 4;
  const std::vector<char> lines = node.all_gather(cores_text(usable) + '\n');
  std::istringstream stream(std::string(lines.begin(), lines.end()));
  std::vector<std::string> ranks{std::istream_iterator<std::string>(stream), {}};
  if (ranks.size() == 1) return fmt::format("1 rank on cores {}", ranks.front());
  const std::string count = counted(node.size(), "rank");
  if (std::ranges::count(ranks, ranks.front()) == node.size())
    return fmt::format("{} sharing cores {}", count, ranks.front());
  if (node.size() > first_few + 2) {
    ranks.erase(ranks.begin() + first_few + 1, ranks.end() - 1);
    ranks[first_few] = "...";
  }
  return fmt::format("{} on cores {}", count, fmt::join(ranks, " | "));
}

MPI_Comm split_by_node(const Comm& comm) {
  MPI_Comm node{};
  comm.sync();
  MPI_Comm_split_type(comm.handle(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  return node;
}

}  // namespace

Node::Node(const Comm& comm) : Subgroup(split_by_node(comm)) {}

int start_threads(const Comm& comm, std::optional<int> requested, double useful) {
  const Room room = room_of(Node(comm).comm(), usable_cores());
  if (!requested && std::getenv("OMP_NUM_THREADS") != nullptr) requested = omp_get_max_threads();
  const int wanted = requested.value_or(std::max(1, static_cast<int>(std::min(room.cores, useful))));
  const int threads = comm.min(std::min(wanted, omp_get_thread_limit()));
  if (const double least = comm.min(room.hardware_threads); threads > least) {
    notice(
        "oversubscribed: each rank runs {} thread{}, but one has only {:.2g} processors to itself. Use fewer "
        "ranks or threads, or bind each rank to more cores.",
        threads, threads == 1 ? "" : "s", least);
  } else if (comm.any(room.piled_up)) {
    notice(
        "oversubscribed: OpenMP pins the threads of several ranks to the same core. "
        "Bind each rank to cores of its own, or set OMP_PROC_BIND=false.");
  }
  // OpenBLAS would give every rank a thread for each core of the node.
  if (void* limit = dlsym(RTLD_DEFAULT, "openblas_set_num_threads"))
    reinterpret_cast<void (*)(int)>(limit)(1);
  uniform_memory = numa_nodes_in_use() == 1;
  omp_set_dynamic(0);
  omp_set_num_threads(threads);
  return threads;
}

Placement report_placement(const Comm& comm, int threads) {
  const Node node(comm);
  const std::vector<Index> usable = usable_cores();
  const Room room = room_of(node.comm(), usable);
  const Placement placement{comm.sum(node.comm().is_root() ? 1 : 0),
                            comm.any(threads > room.hardware_threads || room.piled_up)};
  std::array<char, MPI_MAX_PROCESSOR_NAME> host{};
  int length = 0;
  MPI_Get_processor_name(host.data(), &length);
  report("Binding: {}; {} has {}, {}; threads {}\n", counted(placement.nodes, "node"), host.data(),
         counted(count_of(usable), "core"), binding_text(node.comm(), usable),
         omp_get_proc_bind() == omp_proc_bind_false ? "not pinned" : "pinned");
  return placement;
}

Cores count_cores() {
  const std::vector<Index> usable = usable_cores();
  return {count_of(usable), count_of(usable) - static_cast<int>(std::ranges::count(usable, 0))};
}

void unpin_thread() {
  if (omp_get_num_places() == 0) return;
  hwloc_topology_t topology = this_machine();
  if (hwloc_set_cpubind(topology, binding(topology).get(), HWLOC_CPUBIND_THREAD) != 0)
    throw RunError("hwloc cannot undo OpenMP's binding. Set OMP_PROC_BIND=false.");
}

std::vector<int> with_affinity(Affinity affinity, const std::function<void()>& work) {
  hwloc_topology_t topology = this_machine();
  const CpuSet bound = binding(topology);
  // hwloc lists the processors of a core together, then those that share a cache, and so on.
  std::vector<hwloc_obj_t> all;
  for (hwloc_obj_t last = nullptr; (last = hwloc_get_next_obj_inside_cpuset_by_type(
                                        topology, bound.get(), HWLOC_OBJ_PU, last)) != nullptr;)
    all.push_back(last);
  const int threads = thread_count();
  std::vector<int> chosen(threads);
  std::vector<CpuSet> before;
  before.reserve(threads);
  for (int thread = 0; thread < threads; ++thread)
    before.emplace_back(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  parallel_for_each(threads, [&](int thread) {
    hwloc_obj_t processor =
        all[affinity == Affinity::compact ? thread % all.size() : thread * all.size() / threads];
    chosen[thread] = static_cast<int>(processor->os_index);
    if (hwloc_get_cpubind(topology, before[thread].get(), HWLOC_CPUBIND_THREAD) != 0 ||
        hwloc_set_cpubind(topology, processor->cpuset, HWLOC_CPUBIND_THREAD) != 0)
      throw RunError("hwloc cannot pin a thread to processor {}.", chosen[thread]);
  });
  work();
  parallel_for_each(
      threads, [&](int thread) { hwloc_set_cpubind(topology, before[thread].get(), HWLOC_CPUBIND_THREAD); });
  return chosen;
}

bool has_uniform_memory() { return uniform_memory; }

int rank_on_node(const Comm& comm) { return Node(comm).comm().rank(); }

double peak_memory_mb() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

}  // namespace weft::inline base
