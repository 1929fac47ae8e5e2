#include "flow/device_loops.hpp"

#include "base/error.hpp"

namespace weft::flow {
namespace {

// clang-format off
constexpr const char* source =
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
    "typedef double4 State;\n"
    "#define add_scaled(sum, factor, term) fma((State)(factor), term, sum)\n"
#include "scalars.text"
#include "euler.text"
#include "vertices.text"
    ;
// clang-format on

}  // namespace

DeviceLoops::DeviceLoops(const Dual& dual, const FlowModel& model, device::Device& device, std::size_t memory)
    : device_(device), beta_(model.beta), owned_(dual.domain.mesh.owned) {
  const partition::Domain& domain = dual.domain;
  const std::size_t vertices = domain.mesh.points.size();
  const std::size_t bytes =
      dual.pattern().size() * (sizeof(Index) + sizeof(double) + sizeof(Point)) +
      vertices * (2 * sizeof(Index) + 4 * sizeof(Point) + 2 * sizeof(Unknowns) + sizeof(HalfGradient));
  if (bytes > memory) {
    throw InputError(
        "{}: a rank's edges need {} MB on {}, where it has {}. Use more devices, or --device cpu.",
        domain.mesh.name, 1 + (bytes >> 20), device.info().name, memory >> 20);
  }

  Lists<Index> columns;
  Array<double> weights;
  Array<Point> areas;
  for (Index row = 0; row < owned_; ++row) {
    dual.pattern().for_each_entry(row, [&](Index column, std::size_t place) {
      if (column == row) return;
      columns.items.push_back(column);
      weights.push_back(dual.weights[place]);
      areas.push_back(dual.areas[place]);
    });
    columns.close();
  }
  starts_ = device.upload(columns.starts);
  columns_ = device.upload(columns.items);
  weights_ = device.upload(weights);
  areas_ = device.upload(areas);
  inverses_ = device.upload(dual.inverses);
  points_ = device.upload(domain.mesh.points);
  state_ = device.allocate(vertices * sizeof(Unknowns));
  gradients_ = device.upload(Array<HalfGradient>(owned_, HalfGradient{}));
  outflow_ = device.allocate(owned_ * sizeof(Unknowns));
  find_gradients_ = device.kernel(source, "find_gradients", false);
  sum_fluxes_ = device.kernel(source, "sum_fluxes", false);
}

void DeviceLoops::assign(Index last, std::span<const Index> gradient_vertices) {
  last_ = last;
  gradient_count_ = count_of(gradient_vertices);
  gradient_vertices_ = device_.upload(gradient_vertices);
}

void DeviceLoops::start(std::span<const Unknowns> state, std::span<Unknowns> outflow) {
  device::Queue& queue = device_.queue(0);
  queue.start_clock();
  if (last_ == 0) return;
  queue.write(state_, 0, std::as_bytes(state));
  queue.launch_items(find_gradients_, gradient_count_,
                     {gradient_count_, gradient_vertices_, starts_, columns_, weights_, inverses_, points_,
                      state_, gradients_});
  queue.launch_items(
      sum_fluxes_, last_,
      {last_, owned_, beta_, starts_, columns_, areas_, points_, state_, gradients_, outflow_});
  queue.read(outflow_, 0, std::as_writable_bytes(outflow.first(last_)));
}

double DeviceLoops::finish() { return device_.queue(0).stop_clock(); }

}  // namespace weft::flow
