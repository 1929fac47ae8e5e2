#include "device/device.hpp"

#include <vector>

#include "base/text.hpp"

namespace weft {
namespace {

std::vector<cl::Device> all_devices() {
  cl_uint platform_count = 0;
  if (clGetPlatformIDs(0, nullptr, &platform_count) != CL_SUCCESS || platform_count == 0) return {};
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  std::vector<cl::Device> all;
  for (const cl::Platform& platform : platforms) {
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    all.insert(all.end(), devices.begin(), devices.end());
  }
  return all;
}

cl::Device choose_device(int rank_on_node) {
  std::vector<cl::Device> accelerators;
  std::vector<cl::Device> processors;
  std::vector<std::string> unfit;
  for (const cl::Device& device : all_devices()) {
    if (device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>() == 0) {
      unfit.push_back(device.getInfo<CL_DEVICE_NAME>());
    } else {
      ((device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) != 0 ? processors : accelerators)
          .push_back(device);
    }
  }
  const std::vector<cl::Device>& best = accelerators.empty() ? processors : accelerators;
  if (!best.empty()) return best[rank_on_node % best.size()];
  if (!unfit.empty()) {
    throw InputError("--device opencl: no device here has double precision (found: {}). Use --device cpu.",
                     listed(unfit));
  }
  throw InputError(
      "--device opencl: there is no OpenCL device. Install your GPU's OpenCL driver, or use --device cpu.");
}

}  // namespace

Device::Device(int rank_on_node) {
  guarded([&] {
    device_ = choose_device(rank_on_node);
    name_ = device_.getInfo<CL_DEVICE_NAME>();
    context_ = cl::Context(device_);
    queue_ = cl::CommandQueue(context_, device_);
  });
}

cl::Kernel Device::kernel(const std::string& source, const char* function) {
  auto built = programs_.find(source);
  if (built == programs_.end()) {
    const cl::Program program(context_, source);
    try {
      program.build(device_, "-cl-std=CL1.2 -w");
    } catch (const cl::BuildError&) {
      throw RunError("{} could not build Weft's kernel. Use --device cpu. Its compiler said:\n{}", name_,
                     program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device_));
    }
    built = programs_.emplace(source, program).first;
  }
  return {built->second, function};
}

// OpenCL has no empty buffers.
cl::Buffer Device::allocate(std::size_t bytes) {
  return {context_, CL_MEM_READ_WRITE, std::max<std::size_t>(bytes, 8)};
}

RunError Device::explained(const cl::Error& error) const {
  const bool exhausted = error.err() == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                         error.err() == CL_INVALID_BUFFER_SIZE || error.err() == CL_OUT_OF_RESOURCES;
  if (exhausted) return RunError("{} has run out of memory. Use more devices, or --device cpu.", name_);
  return RunError("OpenCL's {} failed with error {}{}{}.", error.what(), error.err(),
                  name_.empty() ? "" : " on ", name_);
}

}  // namespace weft
