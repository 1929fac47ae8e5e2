#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "assembly/assembler.hpp"
#include "base/comm.hpp"
#include "base/simd.hpp"

namespace weft {

/// What the user asked to run on.
struct ResourceRequest {
  std::optional<int> threads{};
  std::optional<Simd> simd{};
  bool opencl = false;
};

/// The ranks, threads, instruction set and device of a run.
class Resources {
 public:
  /// Collective.
  Resources(const Comm& ranks, const ResourceRequest& request);

  Comm comm;
  int threads;
  Simd simd;  ///< the same on all ranks, even if their processors differ, so that they round alike

  bool uses_device() const { return device_ != nullptr; }
  /// The OpenCL device's name, or "cpu".
  std::string device_name() const;
  std::unique_ptr<Assembler> assembler(const Domain& domain, bool symmetric) const;
  /// A task that fills `target` from the device's memory, for timing the bus.
  std::function<void()> copy_from_device(std::span<double> target) const;

 private:
  std::shared_ptr<Device> device_;
};

}  // namespace weft
