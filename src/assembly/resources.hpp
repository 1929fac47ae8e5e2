#pragma once

#include <memory>
#include <optional>
#include <string>

#include <cmath>
#include "assembly/assembler.hpp"
#include "base/comm.hpp"
#include "base/simd.hpp"
#include "base/values.hpp"

namespace weft::device {
class Device;
}

namespace weft::partition {
struct DofMap;
}

namespace weft::assembly {

class Tuning;
struct DeviceSettings;

enum class Processors : std::uint8_t {
  cpu,
  opencl,  ///< every rank drives a device
  all      ///< symmetric mode: a rank drives each device, and the other cores work beside them
};

/// What the user asked to run on.
struct ResourceRequest {
  std::optional<int> threads{};
  std::optional<Simd> simd{};
  Processors processors = Processors::cpu;
  std::optional<int> device_memory_mb{};
  bool single = false;               ///< a device without doubles will do
  bool every_rank_drives = false;    ///< in symmetric mode too, each beside its own threads
  double useful_threads = HUGE_VAL;  ///< how many the case repays, on all ranks together
};

/// The ranks, threads, instruction set and devices of a run.
class Resources {
 public:
  /// Collective.
  Resources(const Comm& ranks, const ResourceRequest& request);

  Comm comm;
  int threads;
  Simd simd;  ///< the same on all ranks, even if their processors differ, so that they round alike
  Processors processors;

  /// The one that this rank drives, or none.
  device::Device* device() const { return device_.get(); }
  /// The bytes of it that this rank may use.
  std::size_t device_memory() const { return device_memory_; }
  /// The lowest of the ranks that drive it.
  int device_leader() const { return device_leader_; }
  bool leads_device() const { return device_leader_ == comm.rank(); }
  /// Whether its threads work beside it.
  bool offloads() const { return offloads_; }
  /// The one for the solver's iterations, or none. In symmetric mode, a rank may have this and drive none.
  device::Device* solver_device() const { return solver_device_.get(); }
  std::size_t solver_memory() const { return solver_memory_; }
  /// For a rank that drives one.
  DeviceSettings device_settings() const;
  /// Such as "AVX2 and NVIDIA H100".
  std::string description() const;

  /// `on_host` leaves any device out.
  std::unique_ptr<Assembler> assembler(const partition::DofMap& dofs, bool symmetric,
                                       bool on_host = false) const;
  /// An array for a matrix or a load, where the assembler can write it fastest.
  Values allocate(std::size_t count) const;

 private:
  void open(const ResourceRequest& request);

  std::shared_ptr<device::Device> device_, solver_device_;
  std::shared_ptr<const Tuning> tuning_;
  std::size_t device_memory_ = 0, solver_memory_ = 0;
  int device_leader_ = -1;
  bool offloads_ = false;
};

}  // namespace weft::assembly
