#pragma once

#include <memory>
#include <span>

#include "assembly/weak_form.hpp"
#include "base/simd.hpp"
#include "partition/domain.hpp"

namespace weft {

class Device;

/// Turns a weak form into a matrix and a load. Each row is computed whole by its owner, so there is no lock,
/// atomic or message. The domain must outlive the assembler, and keep its labels.
class Assembler {
 public:
  virtual ~Assembler() = default;

  /// Sets `matrix`, the values of the domain's pattern, and `load`, which has an entry for each owned vertex.
  virtual void assemble(const WeakForm& form, const State& state, std::span<double> matrix,
                        std::span<double> load) = 0;
};

/// On the rank's threads. The results have the same bits for any number of ranks and threads. `symmetric`
/// promises that no integrand will be TRANSPORT, and halves the sums.
std::unique_ptr<Assembler> make_cpu_assembler(const Domain& domain, Simd simd, bool symmetric);

std::unique_ptr<Assembler> make_device_assembler(const Domain& domain, Device& device);

}  // namespace weft
