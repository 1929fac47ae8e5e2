#include "device/seating.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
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

/// SLURM may also hide devices by a control group, and then numbers each task's own from 0.
std::string control_groups() {
  std::string text;
  std::getline(std::ifstream("/proc/self/cgroup"), text, '\0');
  return text;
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
  struct Onlooker {
    int rank;
    GlobalIndex outlook;
  };
  struct Sighting {
    GlobalIndex outlook, device;
  };
  const Node node(comm);
  const std::string variables = device_variables();
  const GlobalIndex outlook = hash_of(variables + control_groups());
  comm.sync();
  const std::vector<Onlooker> onlookers = node.comm().all_gather(std::array{Onlooker{comm.rank(), outlook}});
  const bool looks = std::ranges::find(onlookers, outlook, &Onlooker::outlook)->rank == comm.rank();

  std::vector<DeviceInfo> devices = looks ? list_devices() : std::vector<DeviceInfo>();
  const bool needed = !may_lack || !comm.any(!devices.empty());
  if (looks && (needed || !devices.empty())) devices = usable_devices(devices, single);
  std::vector<Sighting> sightings(devices.size());
  std::ranges::transform(devices, sightings.begin(), [&](const DeviceInfo& one) {
    return Sighting{outlook,
                    hash_of(one.uuid.empty() ? fmt::format("{}\n{}", variables, one.index) : one.uuid)};
  });
  comm.sync();
  sightings = node.comm().all_gather(sightings);

  std::vector<View> views;
  for (const Onlooker& onlooker : onlookers) {
    View& view = views.emplace_back(View{onlooker.rank, {}});
    for (const Sighting& sighting : sightings) {
      if (sighting.outlook == onlooker.outlook) view.devices.push_back(sighting.device);
    }
  }
  return seat_ranks(views);
}

}  // namespace weft::device
