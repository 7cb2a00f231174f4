// OpenCL contexts. A context occupies its cards; creating anything in it but a queue is refused.
#include <atomic>
#include <tuple>

#include "cl_objects.h"
#include "occupancy.h"

struct _cl_context {
  const cl_icd_dispatch* dispatch;
  std::vector<cl_device_id> devices;
  std::vector<std::unique_ptr<simgpu::Occupancy>> occupancy{};
  std::atomic<cl_uint> references = 1;
};

struct _cl_command_queue {
  const cl_icd_dispatch* dispatch;
};

namespace simgpu::cl {
namespace {

using Callback = void (*)(const char*, const void*, std::size_t, void*);

std::nullptr_t fail(cl_int* status, cl_int error) {
  if (status) *status = error;
  return nullptr;
}

cl_context create(const cl_context_properties*, cl_uint count, const cl_device_id* devices, Callback, void*,
                  cl_int* status) {
  if (count == 0 || !devices) return fail(status, CL_INVALID_VALUE);
  std::unique_ptr<_cl_context> context(new _cl_context{platform()->dispatch, {devices, devices + count}});
  for (const cl_device_id device : context->devices) {
    context->occupancy.push_back(Occupancy::acquire(*device->card));
    if (!context->occupancy.back() || !device->view->available) return fail(status, CL_DEVICE_NOT_AVAILABLE);
  }
  if (status) *status = CL_SUCCESS;
  return context.release();
}

cl_context create_from_type(const cl_context_properties* properties, cl_device_type type, Callback callback,
                            void* data, cl_int* status) {
  cl_uint count = 0;
  if (const cl_int error = get_device_ids(platform(), type, 0, nullptr, &count)) return fail(status, error);
  std::vector<cl_device_id> devices(count);
  get_device_ids(platform(), type, count, devices.data(), nullptr);
  return create(properties, count, devices.data(), callback, data, status);
}

cl_int get_info(cl_context context, cl_context_info name, std::size_t capacity, void* buffer,
                std::size_t* size_out) {
  const Reply reply{capacity, buffer, size_out};
  switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT: return reply.value<cl_uint>(context->references);
    case CL_CONTEXT_NUM_DEVICES: return reply.value<cl_uint>(context->devices.size());
    case CL_CONTEXT_DEVICES: return reply.list(context->devices);
    default: return CL_INVALID_VALUE;
  }
}

// Fills a dispatch slot with a function that answers CL_INVALID_OPERATION.
template <class Result, class... Arguments>
void refuse(Result (*&slot)(Arguments...)) {
  slot = [](Arguments... arguments) -> Result {
    (static_cast<void>(arguments), ...);
    if constexpr (std::is_pointer_v<Result>) {
      return fail(std::get<sizeof...(Arguments) - 1>(std::tie(arguments...)), CL_INVALID_OPERATION);
    } else {
      return CL_INVALID_OPERATION;
    }
  };
}

template <class... Slots>
void refuse_all(Slots&... slots) {
  (refuse(slots), ...);
}

}  // namespace

void add_context_calls(cl_icd_dispatch& table) {
  table.clCreateContext = create;
  table.clCreateContextFromType = create_from_type;
  table.clGetContextInfo = get_info;
  table.clRetainContext = [](cl_context context) {
    ++context->references;
    return CL_SUCCESS;
  };
  table.clReleaseContext = [](cl_context context) {
    if (--context->references == 0) delete context;
    return CL_SUCCESS;
  };
  table.clCreateCommandQueue = [](cl_context context, cl_device_id, cl_command_queue_properties,
                                  cl_int* status) {
    if (status) *status = CL_SUCCESS;
    return new _cl_command_queue{context->dispatch};
  };
  table.clReleaseCommandQueue = [](cl_command_queue queue) {
    delete queue;
    return CL_SUCCESS;
  };
  refuse_all(table.clCreateCommandQueueWithProperties, table.clCreateBuffer,
             table.clCreateBufferWithProperties, table.clCreateImage, table.clCreateSampler,
             table.clCreateUserEvent, table.clCreateProgramWithSource, table.clCreateProgramWithBinary,
             table.clCreateProgramWithIL, table.clCreateSubDevices, table.clGetSupportedImageFormats,
             table.clUnloadPlatformCompiler, table.clGetHostTimer, table.clGetDeviceAndHostTimer);
}

}  // namespace simgpu::cl
