#pragma once

#include <optional>

#include "assembly/cpu_assembler.hpp"
#include "assembly/device/assembler.hpp"

namespace weft {

/// Where to cut a list of tiles so that a device, which takes those before the cut, and the threads, which
/// take the rest, finish together.
class Split {
 public:
  /// The rates are in tiles a second.
  Split(Index tiles, double device_rate, double cpu_rate);

  Index cut() const { return cut_; }

  /// Learns from the times of a pass. The cut soon comes to rest, since each move changes the matrix's last
  /// bits, and so would have its preconditioner rebuilt.
  void learn(double device_seconds, double cpu_seconds);

 private:
  void place_cut();

  Index tiles_, cut_ = 0;
  double device_rate_, cpu_rate_;
  int passes_ = 0;
};

/// On a device and the rank's threads at once. One thread drives the device.
class OffloadAssembler final : public Assembler {
 public:
  OffloadAssembler(const Domain& domain, Simd simd, bool symmetric, Device& device, DeviceSettings settings);

  Effort assemble(const WeakForm& form, const State& state, std::span<double> matrix,
                  std::span<double> load) override;

 private:
  struct Pass {
    const WeakForm& form;
    const State& state;
    std::span<double> matrix, load;
  };

  /// The device takes the tiles before `device_end`, and the threads those from `cpu_first`.
  Effort run(const Pass& pass, Index device_end, Index cpu_first);
  Split first_split(const Pass& pass);

  const Domain& domain_;
  int workers_;
  CpuAssembler cpu_;
  DeviceAssembler device_;
  std::optional<Split> split_;
};

}  // namespace weft
