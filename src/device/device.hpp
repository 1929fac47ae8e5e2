#pragma once

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include <algorithm>
#include <map>
#include <string>

#include "base/error.hpp"

namespace weft {

/// An OpenCL device that has doubles, with one in-order queue.
class Device {
 public:
  /// Takes GPUs and accelerators before CPUs. The ranks of a node pass their places on it, and so share out
  /// its devices. Throws an `InputError` if there is none.
  explicit Device(int rank_on_node);

  const std::string& name() const { return name_; }
  cl::CommandQueue& queue() { return queue_; }

  /// Builds a text once, however often it is asked for.
  cl::Kernel kernel(const std::string& source, const char* function);

  cl::Buffer allocate(std::size_t bytes);

  template <class Range>
  cl::Buffer upload(const Range& values) {
    const std::size_t bytes = values.size() * sizeof(values[0]);
    cl::Buffer buffer = allocate(bytes);
    if (bytes > 0) queue_.enqueueWriteBuffer(buffer, CL_TRUE, 0, bytes, values.data());
    return buffer;
  }

  template <class Range>
  void download(const cl::Buffer& buffer, Range& values) {
    if (!values.empty())
      queue_.enqueueReadBuffer(buffer, CL_TRUE, 0, values.size() * sizeof(values[0]), values.data());
  }

  /// Calls `work`, and turns OpenCL's errors into ones that name the device and the cause.
  template <class Work>
  decltype(auto) guarded(Work&& work) const {
    try {
      return work();
    } catch (const cl::Error& error) {
      throw explained(error);
    }
  }

 private:
  RunError explained(const cl::Error& error) const;

  cl::Device device_;
  std::string name_;
  cl::Context context_;
  cl::CommandQueue queue_;
  std::map<std::string, cl::Program> programs_;
};

}  // namespace weft
