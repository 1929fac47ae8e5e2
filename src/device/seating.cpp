#include "device/seating.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "base/cores.hpp"
#include "device/device.hpp"

namespace weft::device {
namespace {

GlobalIndex hash_of(const std::string& text) {
  return static_cast<GlobalIndex>(std::hash<std::string>()(text));
}

/// The variables by which launchers choose a process's devices: CUDA_VISIBLE_DEVICES, GPU_DEVICE_ORDINAL and
/// the like.
std::string device_variables() {
  std::set<std::string_view> settings;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view setting = *entry;
    const std::string_view name = setting.substr(0, setting.find('='));
    if (name.ends_with("_DEVICES") || name == "GPU_DEVICE_ORDINAL" || name == "ZE_AFFINITY_MASK")
      settings.insert(setting);
  }
  return fmt::to_string(fmt::join(settings, "\n"));
}

/// SLURM may also bar a task from the files of other GPUs, and then numbers each task's own from 0.
std::string device_files() {
  std::set<std::string> files;
  std::error_code absent;
  for (const char* folder : {"/dev", "/dev/dri"}) {
    for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
      const std::string name = entry.path().filename();
      if ((name.starts_with("nvidia") || name.starts_with("renderD")) &&
          access(entry.path().c_str(), R_OK | W_OK) == 0)
        files.insert(name);
    }
  }
  return fmt::to_string(fmt::join(files, "\n"));
}

}  // namespace

std::vector<Seat> seat_ranks(const std::vector<View>& views) {
  std::map<GlobalIndex, std::vector<int>> ranks_at;
  std::vector<Seat> seats;
  for (const auto& [rank, devices] : views) {
    const auto emptiest =
        std::ranges::min_element(devices, {}, [&](GlobalIndex id) { return ranks_at[id].size(); });
    seats.push_back({rank, devices.empty() ? -1 : static_cast<int>(emptiest - devices.begin())});
    if (!devices.empty()) ranks_at[*emptiest].push_back(rank);
  }
  for (std::size_t i = 0; i < seats.size(); ++i) {
    if (seats[i].device < 0) continue;
    const std::vector<int>& ranks = ranks_at[views[i].devices[seats[i].device]];
    seats[i].leader = ranks.front();
    seats[i].sharers = count_of(ranks);
  }
  return seats;
}

// Starting a driver takes long, so of the ranks that must see the same, only the first looks.
std::vector<Seat> seat_node(const Comm& comm, bool may_lack, bool single) {
  struct RankKey {
    int rank;
    GlobalIndex key;
  };
  struct VisibleDevice {
    GlobalIndex key, device;
  };
  const Node node(comm);
  const GlobalIndex key = hash_of(device_variables() + device_files());
  comm.sync();
  const std::vector<RankKey> keys = node.comm().all_gather(std::array{RankKey{comm.rank(), key}});
  const bool looks = std::ranges::find(keys, key, &RankKey::key)->rank == comm.rank();

  std::vector<DeviceInfo> devices = looks ? list_devices() : std::vector<DeviceInfo>();
  const bool needed = !may_lack || !comm.any(!devices.empty());
  if (looks && (needed || !devices.empty())) devices = usable_devices(devices, single);
  std::vector<VisibleDevice> visible(devices.size());
  std::ranges::transform(devices, visible.begin(), [&](const DeviceInfo& one) {
    // Some drivers give several devices one UUID.
    const auto twins =
        std::ranges::count(std::span(devices.data(), &one - devices.data()), one.uuid, &DeviceInfo::uuid);
    return VisibleDevice{key, hash_of(one.uuid.empty() ? fmt::format("{}\n{}", key, one.index)
                                                       : fmt::format("{}/{}", one.uuid, twins))};
  });
  comm.sync();
  visible = node.comm().all_gather(visible);

  std::vector<View> views;
  for (const RankKey& other : keys) {
    View& view = views.emplace_back(View{other.rank, {}});
    for (const VisibleDevice& one : visible) {
      if (one.key == other.key) view.devices.push_back(one.device);
    }
  }
  return seat_ranks(views);
}

}  // namespace weft::device
