// Opening a device, waiting for it, and its errors.
#include <chrono>
#include <thread>

#include "api/opencl/find.h"
#include "api/opencl/query.h"
#include "api/support/error.h"
#include "api/support/identity.h"
#include "stoker_opencl.hpp"

namespace stoker::api {
namespace {

void check_fit(cl_device_id device, const stoker_opencl_options& options) {
  const std::string name = device_text(device, CL_DEVICE_NAME);
  const std::string version = device_text(device, CL_DEVICE_VERSION);
  int major = 0;
  int minor = 0;
  std::sscanf(version.c_str(), "OpenCL %d.%d", &major, &minor);
  if (const int needed = std::max(options.min_version, 120); major * 100 + minor * 10 < needed) {
    throw Exception{STOKER_ERROR_DRIVER, "this app needs OpenCL " + std::to_string(needed / 100) + "." +
                                             std::to_string(needed / 10 % 10) + ", but the driver of " +
                                             name + " has " + version + "; update the driver"};
  }
  stoker_device card = unknown_device();
  card.name = name.c_str();
  require_memory(card, device_value<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE), options.memory_bytes);
}

bool has_ended(cl_event event) {
  cl_int state = CL_QUEUED;
  opencl::check(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr),
                "clGetEventInfo");
  if (state < 0) opencl::check(state, "a queued command");
  return state == CL_COMPLETE;
}

}  // namespace
}  // namespace stoker::api

stoker_status stoker_opencl_open(size_t device, const stoker_opencl_options* options,
                                 stoker_opencl** opened) {
  using namespace stoker;
  return api::guard([&] {
    api::require(opened != nullptr, "stoker_opencl_open() needs somewhere to put the handles");
    const stoker_opencl_options wanted = api::read_sized(options);
    opencl::Owned<stoker_opencl*> made{new stoker_opencl{}};
    made->device = api::find_opencl_device(device, wanted);
    api::check_fit(made->device, wanted);
    made->platform = api::device_value<cl_platform_id>(made->device, CL_DEVICE_PLATFORM);
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                reinterpret_cast<cl_context_properties>(made->platform), 0};
    cl_int result = CL_SUCCESS;
    made->context = clCreateContext(properties, 1, &made->device, nullptr, nullptr, &result);
    opencl::check(result, "clCreateContext");
    made->queue = clCreateCommandQueue(made->context, made->device, wanted.queue_properties, &result);
    opencl::check(result, "clCreateCommandQueue");
    *opened = made.release();
  });
}

void stoker_opencl_close(stoker_opencl* opened) {
  const std::unique_ptr<stoker_opencl> owned{opened};
  if (opened == nullptr) return;
  if (opened->queue != nullptr) clReleaseCommandQueue(opened->queue);
  if (opened->context != nullptr) clReleaseContext(opened->context);
}

stoker_status stoker_opencl_wait(cl_command_queue queue) {
  using namespace stoker;
  using namespace std::chrono_literals;
  return api::guard([&] {
    cl_event marker = nullptr;
    opencl::check(clEnqueueMarkerWithWaitList(queue, 0, nullptr, &marker), "clEnqueueMarkerWithWaitList");
    const opencl::Owned<cl_event> owned{marker};
    opencl::check(clFlush(queue), "clFlush");
    // Naps grow with the wait, so the card stands idle for at most a hundredth of a long kernel's time.
    const auto start = std::chrono::steady_clock::now();
    while (!api::has_ended(marker)) {
      const std::chrono::nanoseconds nap = (std::chrono::steady_clock::now() - start) / 100;
      std::this_thread::sleep_for(std::clamp<std::chrono::nanoseconds>(nap, 100us, 2ms));
    }
  });
}

stoker_status stoker_opencl_status(cl_int result, const char* what) {
  if (result == CL_SUCCESS) return STOKER_OK;
  return stoker::api::guard([&] {
    // CL_OUT_OF_RESOURCES is not among these: it is also how NVIDIA reports a kernel's bad access.
    const bool full = result == CL_MEM_OBJECT_ALLOCATION_FAILURE || result == CL_OUT_OF_HOST_MEMORY;
    const bool taken = result == CL_DEVICE_NOT_AVAILABLE;
    throw stoker::Exception{full || taken ? STOKER_ERROR_MEMORY : STOKER_ERROR,
                            std::string{what != nullptr ? what : "an OpenCL call"} +
                                " failed with OpenCL error " + std::to_string(result) +
                                (full ? ": out of memory" : "") + (taken ? ": the device is taken" : "")};
  });
}
