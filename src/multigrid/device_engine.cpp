#include <fmt/format.h>

#include <numeric>

#include "base/error.hpp"
#include "device/device.hpp"
#include "multigrid/engine.hpp"

namespace weft::multigrid {
namespace {

/// The nodes of a plane that a group of so many items takes.
std::pair<int, int> tile_of(int group) { return {std::min(group, 64), std::max(group / 64, 1)}; }

// clang-format off
constexpr std::string_view grid_text =
#include "stencil.text"
#include "grids.text"
    ;
// clang-format on

std::string grid_source(int group) {
  const auto [tile_x, tile_y] = tile_of(group);
  return fmt::format(
      "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#pragma OPENCL FP_CONTRACT OFF\ntypedef double Real;\n"
      "#define WEFT_FUNCTION static inline\n#define mul_add fma\n"
      "#define TILE_X {}\n#define TILE_Y {}\n#define ROW_OFFSET {}\n#define BOTH {}\n{}",
      tile_x, tile_y, Level::row_offset, static_cast<int>(Sweep::both), grid_text);
}

/// The groups that cover some planes of a level.
struct Launch {
  Launch(const Level& the_level, Range the_planes, int group) : level(the_level), planes(the_planes) {
    const auto [tile_x, tile_y] = tile_of(group);
    const std::size_t tiles = static_cast<std::size_t>((level.inner(0).size() + tile_x - 1) / tile_x) *
                              ((level.inner(1).size() + tile_y - 1) / tile_y);
    // Marching through many planes saves reads, as long as there are groups enough to fill a GPU.
    planes_a_group = static_cast<int>(std::clamp<std::size_t>(tiles * planes.size() / 4096, 1, 32));
    groups = tiles * ((planes.size() + planes_a_group - 1) / planes_a_group);
  }

  const Level& level;
  Range planes;
  int planes_a_group = 1;
  std::size_t groups = 0;
};

class DeviceEngine final : public GridEngine {
 public:
  DeviceEngine(const Comm& comm, const std::vector<Level>& levels, device::Device& device)
      : comm_(comm),
        levels_(levels),
        device_(device),
        queue_(device.queue(0)),
        group_(device::fitting_group(device, 256, grid_source, {"relax", "transfer", "squares"})),
        relax_(device.kernel(grid_source(group_), "relax", false)),
        transfer_(device.kernel(grid_source(group_), "transfer", false)),
        squares_(device.kernel(grid_source(group_), "squares", false)) {
    for (const Level& level : levels) {
      const auto array = [&] { return device.allocate(bytes_of(level)); };
      arrays_.push_back(
          {array(), array(), array(), upload(level.restriction), upload(level.linear), upload(level.cubic)});
      clear(count_of(arrays_) - 1);
    }
  }

  static std::size_t bytes_of(const Level& level) { return level.array_size() * sizeof(double); }

  void load(int level, Array<double> u, Array<double> source) override {
    const Arrays& arrays = arrays_[level];
    for (const device::Buffer& buffer : {arrays.u, arrays.spare})
      queue_.write(buffer, 0, std::as_bytes(std::span(u)));
    queue_.write(arrays.source, 0, std::as_bytes(std::span(source)));
    queue_.finish();
  }

  void clear(int level) override {
    const Arrays& arrays = arrays_[level];
    for (const device::Buffer& buffer : {arrays.u, arrays.spare, arrays.source})
      queue_.clear(buffer, bytes_of(levels_[level]));
  }

  double run(std::span<const Step> steps, double scale) override {
    double squares = 0;
    for (const Step& step : steps) {
      if (const Pass* pass = std::get_if<Pass>(&step)) {
        squares += run(*pass, scale);
      } else {
        deliver(std::get<Delivery>(step));
      }
    }
    queue_.finish();
    return squares;
  }

  Array<double> take_solution() override {
    Array<double> u(levels_[0].array_size());
    queue_.read(arrays_[0].u, 0, std::as_writable_bytes(std::span(u)));
    queue_.finish();
    arrays_.clear();
    return u;
  }

 private:
  struct Arrays {
    device::Buffer u, spare, source, restriction, linear, cubic;
  };

  device::Buffer upload(const Transfer& transfer) {
    std::vector<double> numbers;
    for (const std::vector<Taps>& along_axis : transfer) {
      for (const auto& [nodes, weights] : along_axis) {
        numbers.insert(numbers.end(), {1.0 * nodes.first, 1.0 * nodes.size()});
        numbers.insert(numbers.end(), weights.begin(), weights.end());
      }
    }
    return device_.upload(numbers);
  }

  template <class... Arguments>
  void launch(const device::DeviceKernel& kernel, const Launch& where, const Arguments&... arguments) {
    const Level& level = where.level;
    queue_.launch(kernel, where.groups, group_,
                  {level.cells[0], level.cells[1], static_cast<int>(level.pitch), level.held.first,
                   where.planes.first, where.planes.end, where.planes_a_group, arguments...});
  }

  void transfer(const Launch& to, const device::Buffer& result, double keep, const Level& from,
                const device::Buffer& values, const device::Buffer& taps) {
    launch(transfer_, to, result, keep, values, from.cells[1], static_cast<int>(from.pitch), from.held.first,
           taps);
  }

  // A device has the bandwidth to take the stages one by one.
  double run(const Pass& pass, double scale) {
    const Level& level = levels_[pass.level];
    const Range planes = level.owned.within(level.inner(2));
    if (planes.empty()) return 0;
    Arrays& arrays = arrays_[pass.level];
    const std::vector<Range> reach = reach_of(pass, levels_, 2, planes);
    if (pass.start == Pass::Start::zero) queue_.clear(arrays.u, bytes_of(level));
    if (pass.correction != nullptr) {
      const Arrays& coarse = arrays_[pass.level + 1];
      transfer({level, reach[0], group_}, arrays.u, 1, levels_[pass.level + 1], coarse.u,
               pass.correction == &Level::cubic ? coarse.cubic : coarse.linear);
    }
    const std::vector<Sweep> stages = stages_of(pass);
    for (std::size_t i = 0; i < stages.size(); ++i) {
      const auto [x, y, z] = level.couplings;
      launch(relax_, {level, reach[i + 1], group_}, arrays.spare, arrays.u, arrays.source, x, y, z,
             stages[i].keep, stages[i].weight, static_cast<int>(stages[i].colour));
      if (i < pass.sweeps.size()) std::swap(arrays.u, arrays.spare);
    }
    const device::Buffer& last = pass.residual || pass.start == Pass::Start::spare ? arrays.spare : arrays.u;
    if (pass.end == Pass::End::restriction) {
      const Level& coarse = levels_[pass.level + 1];
      const Arrays& to = arrays_[pass.level + 1];
      transfer({coarse, coarse.anchored_in(2, planes), group_}, to.source, 0, level, last, to.restriction);
    }
    return pass.end == Pass::End::norm ? sum_of_squares({level, planes, group_}, last, scale) : 0;
  }

  double sum_of_squares(const Launch& where, const device::Buffer& values, double scale) {
    if (where.groups > sums_.size()) sums_on_device_ = device_.allocate(where.groups * sizeof(double));
    sums_.resize(where.groups);
    launch(squares_, where, sums_on_device_, values, scale);
    queue_.read(sums_on_device_, 0, std::as_writable_bytes(std::span(sums_)));
    queue_.finish();
    return std::accumulate(sums_.begin(), sums_.end(), 0.0);
  }

  void deliver(const Delivery& delivery) {
    const Arrays& arrays = arrays_[delivery.level];
    const device::Buffer array =
        std::array{arrays.u, arrays.spare, arrays.source}[static_cast<int>(delivery.array)];
    const std::size_t plane = levels_[delivery.level].plane_size() * sizeof(double);
    // Gives the messages as they lie one after the other in a buffer on the host.
    const auto packed = [](Messages messages) {
      for (Index next = 0; Message & message : messages)
        message.first = std::exchange(next, next + message.count);
      return messages;
    };
    const auto& [sends, receives, anywhere] = delivery.traffic(levels_);
    const Messages out = packed(sends);
    const Messages in = packed(receives);
    Array<std::byte> outgoing(items_in(out) * plane);
    Array<std::byte> incoming(items_in(in) * plane);
    for (std::size_t i = 0; i < out.size(); ++i)
      queue_.read(array, sends[i].first * plane, {&outgoing[out[i].first * plane], out[i].count * plane});
    queue_.finish();
    exchange(comm_, outgoing.data(), out, incoming.data(), in, plane);
    for (std::size_t i = 0; i < in.size(); ++i)
      queue_.write(array, receives[i].first * plane, {&incoming[in[i].first * plane], in[i].count * plane});
    queue_.finish();
  }

  Comm comm_;
  const std::vector<Level>& levels_;
  device::Device& device_;
  device::Queue& queue_;
  int group_;
  device::DeviceKernel relax_, transfer_, squares_;
  std::vector<Arrays> arrays_;
  std::vector<double> sums_;
  device::Buffer sums_on_device_;
};

}  // namespace

std::unique_ptr<GridEngine> make_device_engine(const Comm& comm, const std::vector<Level>& levels,
                                               device::Device& device, std::size_t memory) {
  std::size_t needed = 0;
  for (const Level& level : levels) needed += 3 * DeviceEngine::bytes_of(level);
  const device::DeviceInfo& info = device.info();
  if (needed > memory) {
    throw InputError(
        "{}: multigrid needs {} MB on the device, and this rank may use {} MB. Raise any --device-memory, or "
        "use more devices or --device cpu.",
        info.name, (needed >> 20) + 1, memory >> 20);
  }
  if (const std::size_t finest = DeviceEngine::bytes_of(levels[0]); finest > info.largest_buffer) {
    throw InputError(
        "{}: multigrid needs arrays of {} MB, and the device allows {} MB. Use more devices, or --device "
        "cpu.",
        info.name, (finest >> 20) + 1, info.largest_buffer >> 20);
  }
  return std::make_unique<DeviceEngine>(comm, levels, device);
}

}  // namespace weft::multigrid
