#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "base/values.hpp"

namespace weft::device {

/// An OpenCL device, as its driver describes it.
struct DeviceInfo {
  int index = 0;  ///< among all the devices of the node
  std::string name{}, platform{}, driver{};
  std::string uuid{};  ///< empty unless the driver gives one
  bool is_cpu = false;
  bool doubles = false;
  int compute_units = 0;
  int largest_group = 0;
  std::size_t memory = 0, largest_buffer = 0, local_memory = 0;  ///< bytes
};

/// All of this node's. Throws an `InputError` in a build without OpenCL.
std::vector<DeviceInfo> list_devices();

/// Those that runs take: with doubles unless `single`, and CPU drivers only if there is nothing else. Throws
/// an `InputError` that says why if there is none.
std::vector<DeviceInfo> usable_devices(std::vector<DeviceInfo> devices, bool single = false);

/// Memory on a device. It is freed once no copy of this and no queued command needs it.
struct Buffer {
  std::shared_ptr<void> handle;
};

struct DeviceKernel {
  std::shared_ptr<void> handle;
  int largest_group = 0;
};

/// The size of a work-group's local memory, as a kernel's argument.
struct LocalBytes {
  std::size_t bytes;
};
using Argument = std::variant<Buffer, int, double, LocalBytes>;

/// Calling it waits until a queue has come so far.
using Milestone = std::function<void()>;

/// Commands that run in order, some time after they are given. Host memory that one names must stay as it is
/// until `finish` has returned.
class Queue {
 public:
  virtual ~Queue() = default;

  virtual void write(const Buffer& buffer, std::size_t first_byte, std::span<const std::byte> bytes) = 0;
  virtual void read(const Buffer& buffer, std::size_t first_byte, std::span<std::byte> bytes) = 0;
  /// From the start of one buffer into another.
  virtual void copy(const Buffer& from, const Buffer& to, std::size_t first_byte, std::size_t bytes) = 0;
  virtual void clear(const Buffer& buffer, std::size_t bytes) = 0;
  virtual void launch(const DeviceKernel& kernel, std::size_t groups, int group_size,
                      std::initializer_list<Argument> arguments) = 0;
  /// For a kernel whose items work alone. The last group may reach past `items`.
  void launch_items(const DeviceKernel& kernel, std::size_t items,
                    std::initializer_list<Argument> arguments) {
    const int group = std::min(64, kernel.largest_group);
    launch(kernel, (items + group - 1) / group, group, arguments);
  }
  virtual void finish() = 0;
  /// The end of the commands so far.
  virtual Milestone mark() = 0;

  /// `stop_clock` finishes the commands that were given since `start_clock`, and returns the seconds from the
  /// start of the first to the end of the last, by the device's own clock.
  virtual void start_clock() = 0;
  virtual double stop_clock() = 0;
};

/// An open OpenCL 1.2 device. Every failure is a `RunError` that names the device and the cause.
class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceInfo& info() const = 0;

  /// There are two, so that one's copies overlap the other's kernels.
  virtual Queue& queue(std::size_t which) = 0;

  /// Builds a text once, however often it is asked for. `single` makes its literals floats.
  virtual DeviceKernel kernel(const std::string& source, const char* function, bool single) = 0;

  virtual Buffer allocate(std::size_t bytes) = 0;
  /// Host memory that the device can copy to at the full speed of the bus, and while it computes.
  virtual Values allocate_pinned(std::size_t count) = 0;

  /// Fills a buffer from ordinary memory, after the commands of the first queue, and waits for that.
  virtual void send(const Buffer& buffer, std::span<const std::byte> bytes) = 0;

  /// The other way.
  virtual void receive(const Buffer& buffer, std::span<std::byte> bytes) = 0;

  template <class Range>
  Buffer upload(const Range& values) {
    const auto bytes = std::as_bytes(std::span(values));
    Buffer buffer = allocate(bytes.size());
    send(buffer, bytes);
    return buffer;
  }
};

/// The largest power of 2, up to `wanted`, in whose groups the device can run these functions of a text that
/// is written for that size.
int fitting_group(Device& device, int wanted, const std::function<std::string(int group)>& source,
                  std::initializer_list<const char*> functions);

std::unique_ptr<Device> open_device(const DeviceInfo& info);

}  // namespace weft::device
