#pragma once

#include <filesystem>

#include "base/comm.hpp"

namespace weft::inline base {

/// The tightest limit, in bytes, of a process's control group and those above it, in version 1 or 2. SLURM
/// and containers set one.
double control_group_limit(const std::filesystem::path& membership = "/proc/self/cgroup",
                           const std::filesystem::path& mounts = "/sys/fs/cgroup");

/// The memory of all the job's nodes, as far as their control groups and `ulimit -v` let it be used.
/// Collective.
double usable_memory_mb(const Comm& comm);

}  // namespace weft::inline base
