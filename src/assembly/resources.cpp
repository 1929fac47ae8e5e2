#include "assembly/resources.hpp"

#include "base/cores.hpp"
#include "base/error.hpp"
#include "device/device.hpp"

namespace weft {
namespace {

Simd choose_simd(const Comm& comm, std::optional<Simd> requested) {
  const auto best = static_cast<Simd>(comm.min(static_cast<int>(available_simd().back())));
  if (requested > best) {
    throw InputError("--simd: not every processor of this job has {}; the best they share is {}.",
                     name_of(requested.value_or(best)), name_of(best));
  }
  return requested.value_or(best);
}

}  // namespace

Resources::Resources(const Comm& ranks, const ResourceRequest& request)
    : comm(ranks),
      threads(start_threads(ranks, request.threads)),
      simd(choose_simd(ranks, request.simd)),
      device_(request.opencl ? std::make_shared<Device>(rank_on_node(ranks)) : nullptr) {}

std::string Resources::device_name() const { return device_ ? device_->name() : "cpu"; }

std::unique_ptr<Assembler> Resources::assembler(const Domain& domain, bool symmetric) const {
  return device_ ? make_device_assembler(domain, *device_) : make_cpu_assembler(domain, simd, symmetric);
}

std::function<void()> Resources::copy_from_device(std::span<double> target) const {
  const cl::Buffer buffer = device_->guarded([&] { return device_->upload(target); });
  // NOLINTNEXTLINE(bugprone-exception-escape): copying a buffer only counts a reference.
  return [=, device = device_] { device->guarded([&] { device->download(buffer, target); }); };
}

}  // namespace weft
