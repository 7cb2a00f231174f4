// clGetDeviceInfo: the core queries.
#include "cl_objects.h"

namespace simgpu::cl {
namespace {

struct Constant {
  cl_device_info name;
  std::size_t size;
  cl_ulong value;
};

constexpr std::size_t u32 = 4, u64 = 8, empty_text = 1, empty_list = 0;

// Answers that no rig varies; the values are an H100's.
constexpr Constant constants[] = {
    {CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, u32, 3},
    {CL_DEVICE_MAX_WORK_GROUP_SIZE, u64, 1024},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, u32, 1},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR, u32, 1},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT, u32, 1},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT, u32, 1},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT, u32, 1},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_INT, u32, 1},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG, u32, 1},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG, u32, 1},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, u32, 0},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF, u32, 0},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, u32, 1},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, u32, 1},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, u32, 1},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, u32, 1},
    {CL_DEVICE_SINGLE_FP_CONFIG, u64, 191},
    {CL_DEVICE_DOUBLE_FP_CONFIG, u64, 63},
    {CL_DEVICE_HALF_FP_CONFIG, u64, 0},
    {CL_DEVICE_ADDRESS_BITS, u32, 64},
    {CL_DEVICE_ENDIAN_LITTLE, u32, 1},
    {CL_DEVICE_EXECUTION_CAPABILITIES, u64, 1},
    {CL_DEVICE_COMPILER_AVAILABLE, u32, 1},
    {CL_DEVICE_LINKER_AVAILABLE, u32, 1},
    {CL_DEVICE_LOCAL_MEM_TYPE, u32, CL_LOCAL},
    {CL_DEVICE_LOCAL_MEM_SIZE, u64, 49152},
    {CL_DEVICE_MAX_CONSTANT_ARGS, u32, 9},
    {CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, u64, 65536},
    {CL_DEVICE_MAX_PARAMETER_SIZE, u64, 32764},
    {CL_DEVICE_PRINTF_BUFFER_SIZE, u64, 1 << 20},
    {CL_DEVICE_MEM_BASE_ADDR_ALIGN, u32, 4096},
    {CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, u32, 128},
    {CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, u32, 2},
    {CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, u32, 128},
    {CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, u64, 4325376},
    {CL_DEVICE_SVM_CAPABILITIES, u64, 1},
    {CL_DEVICE_IMAGE_SUPPORT, u32, 1},
    {CL_DEVICE_MAX_SAMPLERS, u32, 32},
    {CL_DEVICE_IMAGE2D_MAX_WIDTH, u64, 32768},
    {CL_DEVICE_IMAGE2D_MAX_HEIGHT, u64, 32768},
    {CL_DEVICE_IMAGE3D_MAX_WIDTH, u64, 16384},
    {CL_DEVICE_IMAGE3D_MAX_HEIGHT, u64, 16384},
    {CL_DEVICE_IMAGE3D_MAX_DEPTH, u64, 16384},
    {CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, u64, 1 << 28},
    {CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, u64, 2048},
    {CL_DEVICE_IMAGE_PITCH_ALIGNMENT, u32, 0},
    {CL_DEVICE_MAX_READ_IMAGE_ARGS, u32, 256},
    {CL_DEVICE_MAX_WRITE_IMAGE_ARGS, u32, 32},
    {CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, u32, 0},
    {CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, u32, 0},
    {CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, u64, 3},
    {CL_DEVICE_PROFILING_TIMER_RESOLUTION, u64, 1000},
    {CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, u64, 0},
    {CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, u32, 0},
    {CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, u32, 0},
    {CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, u64, 0},
    {CL_DEVICE_MAX_ON_DEVICE_QUEUES, u32, 0},
    {CL_DEVICE_MAX_ON_DEVICE_EVENTS, u32, 0},
    {CL_DEVICE_PARENT_DEVICE, u64, 0},
    {CL_DEVICE_REFERENCE_COUNT, u32, 1},
    {CL_DEVICE_PARTITION_MAX_SUB_DEVICES, u32, 1},
    {CL_DEVICE_PARTITION_PROPERTIES, u64, 0},
    {CL_DEVICE_PARTITION_AFFINITY_DOMAIN, u64, 0},
    {CL_DEVICE_PARTITION_TYPE, empty_list, 0},
    {CL_DEVICE_PIPE_SUPPORT, u32, 0},
    {CL_DEVICE_MAX_PIPE_ARGS, u32, 0},
    {CL_DEVICE_PIPE_MAX_PACKET_SIZE, u32, 0},
    {CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, u32, 0},
    {CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, u64, 17},
    {CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, u64, 19},
    {CL_DEVICE_MAX_NUM_SUB_GROUPS, u32, 0},
    {CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, u64, 0},
    {CL_DEVICE_BUILT_IN_KERNELS, empty_text, 0},
    {CL_DEVICE_IL_VERSION, empty_text, 0},
    {CL_DEVICE_ILS_WITH_VERSION, empty_list, 0},
    {CL_DEVICE_OPENCL_C_FEATURES, empty_list, 0},
    {CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, empty_list, 0},
    {CL_DEVICE_PREFERRED_INTEROP_USER_SYNC, u32, 0},
    {CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, u32, 0},
    {CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, u32, 0},
    {CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, u32, 0},
    {CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, u64, 32},
    {CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, u64, 0},
    {CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, u32, 0},
    {CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, u32, 0},
    {CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, u32, 0},
    {CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, u32, 0},
};

// Not part of OpenCL: the rig's id of the card behind a device.
constexpr cl_device_info simgpu_card_id = 0x7A01;

}  // namespace

cl_int get_device_info(cl_device_id device, cl_device_info name, std::size_t capacity, void* buffer,
                       std::size_t* size_out) {
  if (!device) return CL_INVALID_DEVICE;
  const Platform& spec = *platform()->spec;
  if (const int error = spec.fault.strike(Stage::query)) return error;
  const Reply reply{capacity, buffer, size_out};
  const ClDevice& view = *device->view;
  const Card& card = *device->card;
  switch (name) {
    case simgpu_card_id: return reply.text(card.id);
    case CL_DEVICE_TYPE: return reply.value<cl_device_type>(type_of(card));
    case CL_DEVICE_PLATFORM: return reply.value<cl_platform_id>(platform());
    case CL_DEVICE_NAME: return reply.text(view.name);
    case CL_DEVICE_VENDOR: return reply.text(view.vendor);
    case CL_DEVICE_VENDOR_ID: return reply.value<cl_uint>(card.vendor_id);
    case CL_DEVICE_PROFILE: return reply.text("FULL_PROFILE");
    case CL_DEVICE_VERSION: return reply.text(spec.device_version);
    case CL_DEVICE_NUMERIC_VERSION: return reply.value<cl_version>(numeric_version(spec.device_version));
    case CL_DRIVER_VERSION: return reply.text(spec.driver_version);
    case CL_DEVICE_OPENCL_C_VERSION: return reply.text("OpenCL C 1.2 ");
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
      return reply.value<cl_name_version>({CL_MAKE_VERSION(1, 2, 0), "OpenCL C"});
    case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: return reply.text("v2025-04-04-00");
    case CL_DEVICE_EXTENSIONS: return reply_extensions(reply, false);
    case CL_DEVICE_EXTENSIONS_WITH_VERSION: return reply_extensions(reply, true);
    case CL_DEVICE_AVAILABLE: return reply.value<cl_bool>(view.available);
    case CL_DEVICE_MAX_COMPUTE_UNITS: return reply.value<cl_uint>(view.compute_units);
    case CL_DEVICE_MAX_CLOCK_FREQUENCY: return reply.value<cl_uint>(view.clock_mhz);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES: return reply.list<std::size_t>({1024, 1024, 64});
    case CL_DEVICE_GLOBAL_MEM_SIZE: return reply.value<cl_ulong>(view.memory_bytes);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return reply.value<cl_ulong>(view.memory_bytes / 4);
    case CL_DEVICE_HOST_UNIFIED_MEMORY: return reply.value<cl_bool>(card.integrated);
    case CL_DEVICE_ERROR_CORRECTION_SUPPORT: return reply.value<cl_bool>(card.ecc);
  }
  for (const Constant& constant : constants)
    if (constant.name == name) return reply.bytes(&constant.value, constant.size);  // little-endian
  return extension_info(*device, name, reply);
}

}  // namespace simgpu::cl
