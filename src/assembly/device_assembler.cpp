#include <algorithm>

#include "assembly/assembler.hpp"
#include "assembly/device_source.hpp"
#include "device/device.hpp"

namespace weft {
namespace {

/// The elements of one shape and label, on the device, by the rows that they touch.
struct Batch {
  Shape shape;
  Index label;
  Index row_count;
  cl::Buffer rows, touch_starts, touches, vertices;
};

Batch upload_batch(Device& device, const Mesh& mesh, const Block<Index>& block, Index first, Index count) {
  Lists<Index> touching = dealt<Index>(count, mesh.owned, [&](Index element, auto&& put) {
    for (const Index vertex : block[first + element]) {
      if (vertex < mesh.owned) put(vertex, element);
    }
  });
  Array<Index> rows;
  Array<Index> starts{0};
  for (Index row = 0; row < mesh.owned; ++row) {
    if (touching.length(row) == 0) continue;
    rows.push_back(row);
    starts.push_back(touching.starts[row + 1]);
  }
  const std::span vertices(block[first].data(), static_cast<std::size_t>(count) * block.corners());
  return {block.shape,           block.labels[first],           count_of(rows),         device.upload(rows),
          device.upload(starts), device.upload(touching.items), device.upload(vertices)};
}

class DeviceAssembler final : public Assembler {
 public:
  DeviceAssembler(const Domain& domain, Device& device)
      : domain_(domain),
        device_(device),
        pattern_{device.upload(domain.pattern.inner.starts), device.upload(domain.pattern.inner.items),
                 device.upload(domain.pattern.outer.starts), device.upload(domain.pattern.outer.items)},
        positions_(upload_records(domain.mesh.points, {})),
        flows_(device.allocate(0)),
        matrix_(device.allocate(domain.pattern.size() * sizeof(double))),
        load_(device.allocate(domain.mesh.owned * sizeof(double))) {
    for (const Block<Index>& block : domain.mesh.blocks) {
      for (Index first = 0, last = 0; first < block.size(); first = last) {
        last = block.end_of_label(first);
        batches_.push_back(upload_batch(device, domain.mesh, block, first, last - first));
      }
    }
  }

  void assemble(const WeakForm& form, const State& state, std::span<double> matrix,
                std::span<double> load) override {
    if (load.empty()) return;
    device_.guarded([&] {
      if (!state.u.empty()) positions_ = upload_records(domain_.mesh.points, state.u);
      if (!state.flow.empty() || !state.rate.empty()) flows_ = upload_records(state.flow, state.rate);
      device_.queue().enqueueFillBuffer(matrix_, 0.0, 0, matrix.size_bytes());
      device_.queue().enqueueFillBuffer(load_, 0.0, 0, load.size_bytes());
      for (const Batch& batch : batches_) {
        const int which = form.of_label[batch.label];
        if (which >= 0) launch(batch, CompiledIntegrand(form.integrands[which], state.time));
      }
      device_.download(matrix_, matrix);
      device_.download(load_, load);
    });
  }

 private:
  cl::Buffer upload_records(std::span<const Point> vectors, std::span<const double> scalars) {
    Array<std::array<double, 4>> records(domain_.mesh.points.size());
#pragma omp parallel for
    for (Index vertex = 0; vertex < count_of(records); ++vertex)
      State::write_record(vectors, scalars, vertex, records[vertex].data());
    return device_.upload(records);
  }

  void launch(const Batch& batch, const CompiledIntegrand& integrand) {
    const DeviceText coefficients = print_for_device(integrand.program);
    cl::Kernel kernel =
        device_.kernel(device_source(integrand, batch.shape, coefficients.source), "assemble_rows");
    const cl::Buffer numbers = device_.upload(coefficients.numbers);
    const auto set_arguments = [&](const auto&... arguments) {
      cl_uint position = 0;
      (kernel.setArg(position++, arguments), ...);
    };
    set_arguments(batch.row_count, batch.rows, batch.touch_starts, batch.touches, batch.vertices, positions_,
                  flows_, numbers, integrand.options, domain_.mesh.owned, pattern_[0], pattern_[1],
                  pattern_[2], pattern_[3], matrix_, load_);
    constexpr std::size_t group = 64;
    device_.queue().enqueueNDRangeKernel(kernel, cl::NullRange, (batch.row_count + group - 1) / group * group,
                                         group);
  }

  const Domain& domain_;
  Device& device_;
  std::array<cl::Buffer, 4> pattern_;
  cl::Buffer positions_, flows_, matrix_, load_;
  std::vector<Batch> batches_;
};

}  // namespace

std::unique_ptr<Assembler> make_device_assembler(const Domain& domain, Device& device) {
  return device.guarded([&] { return std::make_unique<DeviceAssembler>(domain, device); });
}

}  // namespace weft
