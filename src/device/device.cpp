#include "device/device.hpp"

#include <algorithm>
#include <bit>
#include <functional>

#include "base/error.hpp"
#include "base/text.hpp"

namespace weft::device {

std::vector<DeviceInfo> usable_devices(std::vector<DeviceInfo> devices, bool single) {
  if (devices.empty())
    throw InputError("there is no OpenCL device. Install your GPU's OpenCL driver, or use --device cpu.");
  std::vector<std::string> names(devices.size());
  std::ranges::transform(devices, names.begin(), &DeviceInfo::name);
  std::erase_if(devices, [&](const DeviceInfo& device) { return !device.doubles && !single; });
  if (devices.empty())
    throw InputError("no OpenCL device here has double precision (found: {}). Use --device cpu.",
                     listed(names));
  if (!std::ranges::all_of(devices, &DeviceInfo::is_cpu))
    std::erase_if(devices, std::mem_fn(&DeviceInfo::is_cpu));
  return devices;
}

int fitting_group(Device& device, int wanted, const std::function<std::string(int group)>& source,
                  std::initializer_list<const char*> functions) {
  auto group = static_cast<int>(std::bit_floor<unsigned>(std::min(wanted, device.info().largest_group)));
  const auto is_too_large = [&](const char* function) {
    return device.kernel(source(group), function, false).largest_group < group;
  };
  while (group > 1 && std::ranges::any_of(functions, is_too_large)) group /= 2;
  return group;
}

}  // namespace weft::device
