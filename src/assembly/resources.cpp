#include "assembly/resources.hpp"

#include "assembly/axisymmetric_assembler.hpp"
#include "assembly/device/tuning.hpp"
#include "assembly/offload_assembler.hpp"
#include "base/cores.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "device/seating.hpp"

namespace weft::assembly {
namespace {

/// More ranks than this take longer to share a device than to iterate on their own cores.
constexpr int most_solvers_on_a_device = 4;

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
      threads(start_threads(ranks, request.threads, request.useful_threads / ranks.size())),
      simd(choose_simd(ranks, request.simd)),
      processors(request.processors) {
  if (processors != Processors::cpu) {
    open(request);
  } else if (request.device_memory_mb) {
    notice("--device-memory has no effect without --device opencl or --device all.");
  }
}

void Resources::open(const ResourceRequest& request) {
  // In symmetric mode a rank without a device lends its cores.
  const std::vector<device::Seat> seats =
      device::seat_node(comm, processors == Processors::all, request.single);
  const device::Seat seat = *std::ranges::find(seats, comm.rank(), &device::Seat::rank);
  const int sharers = seat.sharers;
  const int leader = seat.leader;
  const bool all_drive = processors != Processors::all || request.every_rank_drives;
  const bool drives = leader == comm.rank() || (all_drive && sharers > 0);
  const int drivers = all_drive ? sharers : 1;
  const bool all_solve =
      all_drive || std::ranges::max(seats, {}, &device::Seat::sharers).sharers <= most_solvers_on_a_device;
  const auto memory_among = [&](int ranks) {
    const std::size_t whole = solver_device_->info().memory / 10 * 9;
    const std::size_t allowed =
        request.device_memory_mb ? std::size_t{1} * *request.device_memory_mb << 20 : whole;
    return std::min(allowed, whole) / ranks;
  };
  if (drives || (all_solve && sharers > 0)) {
    solver_device_ =
        device::open_device(device::usable_devices(device::list_devices(), request.single).at(seat.device));
    solver_memory_ = memory_among(all_solve ? sharers : 1);
  }
  if (drives) {
    device_ = solver_device_;
    tuning_ = std::make_shared<Tuning>(device_->info());
    device_memory_ = memory_among(drivers);
    device_leader_ = leader;
    offloads_ = processors == Processors::all &&
                (threads > 1 || all_drive ||
                 std::ranges::all_of(seats, [](const device::Seat& one) { return one.leader == one.rank; }));
  }
  comm.sync();
}

DeviceSettings Resources::device_settings() const {
  return {device_memory_,
          [tuning = tuning_](const std::string& kernel) { return tuning->variant_for(kernel); }};
}

std::string Resources::description() const {
  if (!device_) return std::string(name_of(simd));
  const std::string& name = device_->info().name;
  return processors == Processors::all ? fmt::format("{} and {}", name_of(simd), name) : name;
}

std::unique_ptr<Assembler> Resources::assembler(const partition::DofMap& dofs, bool symmetric,
                                                bool on_host) const {
  std::unique_ptr<Assembler> planar;
  if (!device_ || on_host) {
    planar = std::make_unique<CpuAssembler>(dofs, simd, symmetric);
  } else if (offloads_) {
    planar = std::make_unique<OffloadAssembler>(dofs, simd, symmetric, *device_, device_settings());
  } else {
    planar = std::make_unique<DeviceAssembler>(dofs, *device_, device_settings());
  }
  if (!dofs.mesh.axisymmetric) return planar;
  return std::make_unique<AxisymmetricAssembler>(std::move(planar), dofs.mesh);
}

// A driver pins no more than it could hold in a buffer. A larger matrix is copied at a lower speed.
Values Resources::allocate(std::size_t count) const {
  const bool pin = device_ && !device_->info().is_cpu &&
                   count * sizeof(double) <= std::min(device_->info().largest_buffer, device_memory_ / 4);
  return pin ? device_->allocate_pinned(count) : make_values(count);
}

}  // namespace weft::assembly
