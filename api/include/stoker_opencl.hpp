// C++17 over stoker_opencl.h.
#pragma once

#include "stoker.hpp"
#include "stoker_opencl.h"

namespace stoker {
inline namespace v1 {
namespace opencl {

inline void check(cl_int result, const char* what = "an OpenCL call") {
  v1::check(stoker_opencl_status(result, what));
}

struct Release {
  void operator()(cl_program program) const noexcept { clReleaseProgram(program); }
  void operator()(cl_kernel kernel) const noexcept { clReleaseKernel(kernel); }
  void operator()(cl_mem memory) const noexcept { clReleaseMemObject(memory); }
  void operator()(cl_event event) const noexcept { clReleaseEvent(event); }
  void operator()(stoker_opencl* opened) const noexcept { stoker_opencl_close(opened); }
};

/// Owns a cl_program, cl_kernel, cl_mem or cl_event.
template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// A context and a queue on one of the task's cards. `->` gives the plain handles.
class Context {
 public:
  explicit Context(std::size_t device = 0, stoker_opencl_options options = {}) {
    options.size = sizeof options;
    stoker_opencl* opened = nullptr;
    v1::check(stoker_opencl_open(device, &options, &opened));
    opened_.reset(opened);
  }

  const stoker_opencl* operator->() const { return opened_.get(); }

  [[nodiscard]] Owned<cl_program> build(const std::string& source, const std::string& flags = {}) const {
    cl_program program = nullptr;
    v1::check(stoker_opencl_build(opened_.get(), source.c_str(), flags.c_str(), &program));
    return Owned<cl_program>{program};
  }

  /// Video memory, filled from `content` unless that is null.
  [[nodiscard]] Owned<cl_mem> allocate(std::size_t bytes, const void* content = nullptr) const {
    cl_int result = CL_SUCCESS;
    const cl_mem_flags flags = CL_MEM_READ_WRITE | (content != nullptr ? CL_MEM_COPY_HOST_PTR : 0);
    Owned<cl_mem> memory{clCreateBuffer(opened_->context, flags, bytes, const_cast<void*>(content), &result)};
    check(result, "allocating video memory");
    return memory;
  }

  void wait() const { v1::check(stoker_opencl_wait(opened_->queue)); }

 private:
  Owned<stoker_opencl*> opened_;
};

[[nodiscard]] inline Owned<cl_kernel> make_kernel(cl_program program, const char* name) {
  cl_int result = CL_SUCCESS;
  Owned<cl_kernel> kernel{clCreateKernel(program, name, &result)};
  check(result, "clCreateKernel");
  return kernel;
}

/// Sets all of a kernel's arguments, in order.
template <class... Values>
void set_arguments(cl_kernel kernel, const Values&... values) {
  cl_uint index = 0;
  (check(clSetKernelArg(kernel, index++, sizeof(Values), &values), "clSetKernelArg"), ...);  // NOLINT
}

}  // namespace opencl
}  // namespace v1
}  // namespace stoker
