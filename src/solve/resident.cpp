#include "solve/resident.hpp"

#include "solve/algebra.hpp"

namespace weft::solve {
namespace {

// clang-format off
constexpr std::string_view resident_text =
#include "resident.text"
    ;
// clang-format on

}  // namespace

Residence::Residence(device::Device& device, const partition::IndexMap& map)
    : device_(device),
      queue_(device.queue(0)),
      pattern_(map.pattern.diagonal),
      source_("#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" + std::string(resident_text)),
      starts_(device.upload(pattern_.starts)),
      columns_(device.upload(pattern_.items)),
      pair_(device.allocate_pinned(2 * map.owned_size())),
      pair_on_device_(device.allocate(pair_.size_bytes())) {}

template <class... Arguments>
void Residence::launch(const char* kernel, const Arguments&... arguments) {
  queue_.launch_items(device_.kernel(source_, kernel, false), pattern_.size(),
                      {pattern_.size(), starts_, columns_, arguments...});
}

const device::Buffer& Residence::room_in(ResidentMatrix& matrix) {
  if (!matrix.values.handle) matrix.values = device_.allocate(pattern_.items.size() * sizeof(double));
  return matrix.values;
}

void Residence::sum_rows(ResidentMatrix& matrix) {
  launch("sum_rows", matrix.values, pair_on_device_);
  queue_.read(pair_on_device_, 0, std::as_writable_bytes(pair_));
  queue_.finish();
  matrix.diagonal = copied(pair_.first(pattern_.size()));
  matrix.sums = copied(pair_.last(pattern_.size()));
}

void Residence::send(std::span<const double> values, ResidentMatrix& matrix) {
  device_.send(room_in(matrix), std::as_bytes(values));
  sum_rows(matrix);
}

void Residence::fetch(const device::Buffer& values, std::span<double> to) {
  device_.receive(values, std::as_writable_bytes(to));
}

Array<double> Residence::defect(const ResidentMatrix& matrix, std::span<const double> load,
                                std::span<const double> u) {
  const std::span<double> second = pair_.last(load.size());
  copy_into(u, pair_);
  copy_into(load, second);
  queue_.write(pair_on_device_, 0, std::as_bytes(pair_));
  launch("defect", matrix.values, pair_on_device_);
  queue_.read(pair_on_device_, second.size_bytes(), std::as_writable_bytes(second));
  queue_.finish();
  return copied(second);
}

void Residence::add(const ResidentMatrix& a, double factor, const ResidentMatrix& b, ResidentMatrix& sum) {
  launch("add", a.values, factor, b.values, room_in(sum));
  sum.diagonal = combination(1, a.diagonal, factor, b.diagonal);
  sum.sums = combination(1, a.sums, factor, b.sums);
  queue_.finish();
}

device::Buffer Residence::constrained(const ResidentMatrix& matrix, std::span<const std::uint8_t> fixed) {
  if (!fixed_.handle) fixed_ = device_.upload(fixed);
  launch("constrain", matrix.values, fixed_, room_in(constrained_));
  queue_.finish();
  return constrained_.values;
}

}  // namespace weft::solve
