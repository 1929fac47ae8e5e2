#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "assembly/device/row_plan.hpp"

namespace weft {

/// rows.cl for each integrand, shape and variant, built when first asked for.
class RowKernels {
 public:
  explicit RowKernels(Device& device) : device_(device) {}

  const DeviceKernel& kernel(const CompiledIntegrand& integrand, const DeviceText& coefficients, Shape shape,
                             const Variant& variant);
  /// The numbers in the coefficients, on the device.
  Buffer numbers(const DeviceText& coefficients);

 private:
  using Key = std::tuple<Form, Shape, LoopOrder, int, bool, int, int, std::string>;

  Device& device_;
  std::map<Key, DeviceKernel> kernels_;
  std::map<std::string, Buffer> numbers_;  ///< by their bytes, since a NaN has no order
};

/// How many of x, y, z, u, the flow and the rate an integrand needs at each vertex.
int vertex_numbers(const CompiledIntegrand& integrand);

}  // namespace weft
