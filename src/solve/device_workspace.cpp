#include <fmt/format.h>

#include <bit>
#include <numeric>

#include "solve/workspace.hpp"

namespace weft::solve {
namespace {

constexpr std::size_t most_dot_groups = 512;
constexpr int triangle_sweeps = 16;

// clang-format off
constexpr std::string_view sparse_text =
#include "sparse.text"
    ;
// clang-format on

std::string sparse_source(int group) {
  return fmt::format("#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#define GROUP {}\n{}", group,
                     sparse_text);
}

struct SparseKernels {
  explicit SparseKernels(device::Device& the_device) : device(the_device) {}

  std::size_t groups_for(std::size_t items) const { return (items + group - 1) / group; }
  void launch(const device::DeviceKernel& kernel, std::size_t items,
              std::initializer_list<device::Argument> arguments) const {
    queue.launch(kernel, groups_for(items), group, arguments);
  }

  device::Device& device;
  device::Queue& queue = device.queue(0);
  int group = device::fitting_group(device, 128, sparse_source, {"multiply", "combine", "dot_parts"});
  device::DeviceKernel multiply = device.kernel(sparse_source(group), "multiply", false),
                       combine = device.kernel(sparse_source(group), "combine", false),
                       dot_parts = device.kernel(sparse_source(group), "dot_parts", false);
};

class DeviceMatrix final : public Workspace::Matrix {
 public:
  DeviceMatrix(const SparseKernels& kernels, const RowsView& rows)
      : kernels_(kernels),
        rows_(rows.size()),
        starts_(kernels.device.upload(rows.columns.starts)),
        columns_(kernels.device.upload(rows.columns.items)),
        values_(kernels.device.allocate(rows.values.size_bytes())) {
    set_values(rows);
    // A GPU reads a row fastest with neighbouring items, and has about three entries for each.
    if (!kernels.device.info().is_cpu && rows_ > 0)
      lanes_ = static_cast<int>(std::min({std::bit_ceil(rows.values.size() / rows_ / 4), std::size_t{32},
                                          static_cast<std::size_t>(kernels.group)}));
  }

  void multiply(double factor, const Workspace::Vector& x, const Workspace::Vector* addend,
                const Workspace::Vector& y) const override {
    multiply_and_scale(factor, x.memory, addend == nullptr ? device::Buffer() : addend->memory, {}, y.memory);
  }

  void set_values(const RowsView& rows) override {
    if (rows.resident == nullptr) return kernels_.device.send(values_, std::as_bytes(rows.values));
    kernels_.queue.copy(*rows.resident, values_, 0, rows.values.size_bytes());
  }

  void multiply_and_scale(double factor, const device::Buffer& x, const device::Buffer& addend,
                          const device::Buffer& scale, const device::Buffer& y) const {
    kernels_.launch(kernels_.multiply, static_cast<std::size_t>(rows_) * lanes_,
                    {rows_, lanes_, starts_, columns_, values_, factor, x, addend, scale, y});
  }

 private:
  const SparseKernels& kernels_;
  Index rows_;
  int lanes_ = 1;
  device::Buffer starts_, columns_, values_;
};

class DeviceTriangle final : public Workspace::Triangle {
 public:
  DeviceTriangle(const SparseKernels& kernels, const TriangleRows& rows)
      : kernels_(kernels),
        off_diagonal_(kernels, rows.off_diagonal.view()),
        inverse_diagonal_(kernels.device.upload(rows.inverse_diagonal)) {
    for (device::Buffer& iterate : iterates_)
      iterate = kernels.device.allocate(rows.inverse_diagonal.size() * sizeof(double));
  }

  void solve(const Workspace::Vector& b, const Workspace::Vector& x) const override {
    kernels_.launch(kernels_.combine, x.size,
                    {x.size, iterates_[0], 0.0, 0.0, 1.0, inverse_diagonal_, b.memory});
    for (int sweep = 1; sweep <= triangle_sweeps; ++sweep) {
      off_diagonal_.multiply_and_scale(-1, iterates_[1 - sweep % 2], b.memory, inverse_diagonal_,
                                       sweep == triangle_sweeps ? x.memory : iterates_[sweep % 2]);
    }
  }

 private:
  const SparseKernels& kernels_;
  DeviceMatrix off_diagonal_;
  device::Buffer inverse_diagonal_;
  std::array<device::Buffer, 2> iterates_;
};

class DeviceWorkspace final : public Workspace {
 public:
  explicit DeviceWorkspace(device::Device& device) : kernels_(device) {}

  bool is_device() const override { return true; }

  Vector vector(Index size) override {
    const std::size_t bytes = size * sizeof(double);
    const device::Buffer memory = kernels_.device.allocate(bytes);
    kernels_.queue.clear(memory, bytes);
    return {memory, size};
  }

  std::unique_ptr<Matrix> matrix(SparseRows rows) override { return matrix(rows.view()); }
  std::unique_ptr<Matrix> matrix(const RowsView& rows) override {
    return std::make_unique<DeviceMatrix>(kernels_, rows);
  }
  std::unique_ptr<Triangle> triangle(TriangleRows rows) override {
    return std::make_unique<DeviceTriangle>(kernels_, rows);
  }
  int blocks(Index /*rows*/) const override { return 1; }

  void write(const Vector& to, std::span<const double> values) override {
    kernels_.queue.write(to.memory, 0, std::as_bytes(values));
    kernels_.queue.finish();
  }
  void read(const Vector& from, std::span<double> values) override {
    kernels_.queue.read(from.memory, 0, std::as_writable_bytes(values));
    kernels_.queue.finish();
  }

  void combine(const Vector& y, double keep, std::span<const Term> terms, double constant) override {
    const auto add = [&](double factor, const device::Buffer& x) {
      kernels_.launch(kernels_.combine, y.size,
                      {y.size, y.memory, std::exchange(keep, 1), std::exchange(constant, 0), factor,
                       device::Buffer(), x});
    };
    if (terms.empty()) add(0, {});
    for (const Term& term : terms) add(term.factor, term.vector->memory);
  }

  void dots(const Vector& x, std::span<const Vector* const> others, std::span<double> results) override {
    const auto groups = static_cast<int>(std::min(kernels_.groups_for(x.size), most_dot_groups));
    if (parts_.size() < groups * others.size()) {
      parts_ = kernels_.device.allocate_pinned(2 * others.size() * most_dot_groups);
      parts_on_device_ = kernels_.device.allocate(parts_.size_bytes());
    }
    for (int k = 0; k < count_of(others); ++k) {
      kernels_.queue.launch(kernels_.dot_parts, groups, kernels_.group,
                            {x.size, x.memory, others[k]->memory, parts_on_device_, k * groups});
    }
    read({parts_on_device_}, parts_.first(groups * others.size()));
    for (std::size_t k = 0; k < others.size(); ++k) {
      const std::span<const double> parts = parts_.subspan(k * groups, groups);
      results[k] = std::accumulate(parts.begin(), parts.end(), 0.0);
    }
  }

 private:
  SparseKernels kernels_;
  Values parts_;
  device::Buffer parts_on_device_;
};

}  // namespace

std::unique_ptr<Workspace> make_device_workspace(device::Device& device) {
  return std::make_unique<DeviceWorkspace>(device);
}

}  // namespace weft::solve
