#include "stars/device_side.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/error.hpp"

namespace weft::stars {
namespace {

std::string source_for(const std::string& definitions, const Alloy& alloy) {
  const auto numbers = std::bit_cast<std::array<double, sizeof(Alloy) / sizeof(double)>>(alloy);
  // clang-format off
  return "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
         "#pragma OPENCL FP_CONTRACT OFF\n"
         "typedef ulong Bits;\n"
         "#define as_real(bits) ((double)(long)(bits))\n" +
         definitions + fmt::format("#define ALLOY {{{:a}}}\n", fmt::join(numbers, ", ")) +
#include "scalars.text"
#include "alloy.text"
#include "solidification.text"
#include "nodes.text"
      ;
  // clang-format on
}

}  // namespace

void DeviceSide::require_room(const Stencil& stencil, const device::Device& device, std::size_t memory) {
  if (const std::size_t bytes = 2 * sizeof(NodeState) * stencil.nodes + stencil.device_bytes();
      bytes > memory) {
    throw InputError("a rank's nodes need {} MB on {}, where it has {}. Use more devices, or --device cpu.",
                     1 + (bytes >> 20), device.info().name, memory >> 20);
  }
}

DeviceSide::DeviceSide(const Stencil& stencil, const Alloy& alloy, device::Device& device, std::size_t memory)
    : stencil_(stencil), device_(device) {
  require_room(stencil, device, memory);
  const std::size_t field = stencil.nodes * sizeof(NodeState);
  arrays_ = stencil.send_to(device);
  group_ = std::min({128, arrays_.items, device.info().largest_group});
  groups_in_band_ = (arrays_.items + group_ - 1) / group_;
  const std::string source =
      source_for(arrays_.definitions + fmt::format("#define GROUPS_IN_BAND {}\n", groups_in_band_), alloy);
  step_ = device.kernel(source, "step_bands", false);
  pack_ = device.kernel(source, "pack", false);
  unpack_ = device.kernel(source, "unpack", false);
  old_ = device.allocate(field);
  next_ = device.allocate(field);
}

void DeviceSide::prepare(Transfer& transfer, Array<Index> places) {
  std::ranges::sort(places);
  places.erase(std::ranges::unique(places).begin(), places.end());
  transfer.places = std::move(places);
  transfer.on_device = device_.upload(transfer.places);
  if (transfer.pinned.size() >= 2 * transfer.places.size()) return;
  transfer.pinned =
      device_.allocate_pinned(4 * transfer.places.size());  // Pinning is slow, so with room to grow.
  transfer.packed = device_.allocate(transfer.pinned.size_bytes());
}

void DeviceSide::take(Index bands, std::span<NodeState> host) {
  const Index before = stencil_.first_node(bands_);
  const Index cut = stencil_.first_node(bands_ = bands);
  if (cut < before) copy_out(cut, before, host);
  if (cut > before)
    queue().write(old_, before * sizeof(NodeState), std::as_bytes(host.subspan(before, cut - before)));

  Array<Index> wanted;
  Array<Index> given = stencil_.halo.shared();
  for (Index band = 0; band < stencil_.bands(); ++band) {
    band < bands ? stencil_.add_reads_beyond(band, 0, cut, wanted)
                 : stencil_.add_reads_beyond(band, cut, stencil_.nodes, given);
  }
  std::erase_if(given, [&](Index node) { return node >= cut; });
  prepare(incoming_, std::move(wanted));
  prepare(outgoing_, std::move(given));

  std::vector<bool> early(bands, false);
  for (const Index node : outgoing_.places) early[node / stencil_.band] = true;
  Array<Index> order(bands);
  std::iota(order.begin(), order.end(), 0);
  early_bands_ = static_cast<Index>(
      std::ranges::stable_partition(order, [&](Index band) { return early[band]; }).begin() - order.begin());
  order_ = device_.upload(order);

  move_nodes(pack_, outgoing_, old_);
  packed_ = queue().mark();
  collect(host);
  supply(host);
}

void DeviceSide::copy_out(Index first, Index last, std::span<NodeState> host) {
  queue().read(old_, first * sizeof(NodeState), std::as_writable_bytes(host.subspan(first, last - first)));
  queue().finish();
}

void DeviceSide::launch(Index first, Index count, std::uint64_t noise_key) {
  queue().launch(step_, static_cast<std::size_t>(count) * groups_in_band_, group_,
                 {first, order_, static_cast<int>(noise_key >> 32), static_cast<int>(noise_key), old_, next_,
                  arrays_.neighbours, arrays_.weights, arrays_.ids});
}

void DeviceSide::move_nodes(const device::DeviceKernel& kernel, const Transfer& transfer,
                            const device::Buffer& nodes) {
  queue().launch_items(kernel, transfer.places.size(),
                       {count_of(transfer.places), transfer.on_device, nodes, transfer.packed});
}

void DeviceSide::start(std::uint64_t noise_key) {
  move_nodes(unpack_, incoming_, old_);
  launch(0, early_bands_, noise_key);
  move_nodes(pack_, outgoing_, next_);
  // A device with no halo would otherwise let the host run ahead without end.
  if (!incoming_.places.empty() || !outgoing_.places.empty() || ++unwaited_ % 256 == 0)
    packed_ = queue().mark();
  launch(early_bands_, bands_ - early_bands_, noise_key);
  std::swap(old_, next_);
}

// The copies go through the second queue, and touch no buffer that the running kernel does.
void DeviceSide::collect(std::span<NodeState> next) {
  if (packed_) std::exchange(packed_, {})();
  if (outgoing_.places.empty()) return;
  const std::span<double> numbers = outgoing_.pinned.first(2 * outgoing_.places.size());
  device_.queue(1).read(outgoing_.packed, 0, std::as_writable_bytes(numbers));
  device_.queue(1).finish();
  for (std::size_t i = 0; i < outgoing_.places.size(); ++i)
    next[outgoing_.places[i]] = {numbers[2 * i], numbers[2 * i + 1]};
}

void DeviceSide::supply(std::span<const NodeState> next) {
  if (incoming_.places.empty()) return;
  const std::span<double> numbers = incoming_.pinned.first(2 * incoming_.places.size());
  for (std::size_t i = 0; i < incoming_.places.size(); ++i) {
    numbers[2 * i] = next[incoming_.places[i]].phase;
    numbers[2 * i + 1] = next[incoming_.places[i]].concentration;
  }
  device_.queue(1).write(incoming_.packed, 0, std::as_bytes(numbers));
  device_.queue(1).finish();
}

}  // namespace weft::stars
