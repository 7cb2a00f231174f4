// The ICD's entry points, platform queries and device enumeration.
#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <tuple>

#include "cl_objects.h"
#include "visibility.h"

namespace simgpu::cl {
namespace {

cl_int get_platform_info(cl_platform_id, cl_platform_info name, std::size_t capacity, void* buffer,
                         std::size_t* size_out) {
  const Reply reply{capacity, buffer, size_out};
  const Platform& spec = *platform()->spec;
  switch (name) {
    case CL_PLATFORM_PROFILE: return reply.text("FULL_PROFILE");
    case CL_PLATFORM_NAME: return reply.text(spec.name);
    case CL_PLATFORM_VENDOR: return reply.text(spec.vendor);
    case CL_PLATFORM_VERSION: return reply.text(spec.version);
    case CL_PLATFORM_ICD_SUFFIX_KHR: return reply.text(spec.icd_suffix);
    case CL_PLATFORM_EXTENSIONS: return reply_extensions(reply, false);
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION: return reply_extensions(reply, true);
    case CL_PLATFORM_NUMERIC_VERSION: return reply.value<cl_version>(numeric_version(spec.version));
    case CL_PLATFORM_HOST_TIMER_RESOLUTION: return reply.value<cl_ulong>(0);
    default: return CL_INVALID_VALUE;
  }
}

// The copy of this library whose name ends in -N.so serves the rig's platform N.
std::size_t own_index() {
  const std::string path = library_path();
  return std::stoul(path.substr(path.rfind('-') + 1));
}

// Intel's ICD has a platform for each family of GPU. The next copy serves those after this one.
std::vector<cl_platform_id> intel_platforms() {
  std::vector<cl_platform_id> found(rig().platforms.size());
  cl_uint count = 0;
  const std::size_t next = own_index() + 1;
  if (next < rig().platforms.size() && rig().platforms[next].shares_icd) {
    const std::string path = library_directory() + "/libigdrcl-" + std::to_string(next) + ".so";
    void* list = dlsym(dlopen(path.c_str(), RTLD_NOW), "clIcdGetPlatformIDsKHR");
    reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(list)(found.size(), found.data(), &count);
  }
  found.resize(count);
  if (!platform()->devices.empty()) found.insert(found.begin(), platform());
  return found;
}

cl_int get_platform_ids(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  if (count) *count = 0;
  if (const int error = platform()->spec->fault.strike(Stage::init)) return error;
  if (platforms ? capacity == 0 : !count) return CL_INVALID_VALUE;
  if (platform()->spec->driver == "nvidia" && platform()->devices.empty()) return CL_PLATFORM_NOT_FOUND_KHR;
  const auto found = platform()->spec->driver == "intel" ? intel_platforms() : std::vector{platform()};
  if (found.empty()) return CL_OUT_OF_HOST_MEMORY;
  if (platforms) std::copy_n(found.begin(), std::min<std::size_t>(capacity, found.size()), platforms);
  if (count) *count = found.size();
  return CL_SUCCESS;
}

void* find_function(const char* name) {
  const std::string wanted = name ? name : "";
  if (wanted == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(&get_platform_ids);
  if (wanted == "clGetPlatformInfo") return reinterpret_cast<void*>(&get_platform_info);
  return nullptr;
}

cl_icd_dispatch make_dispatch() {
  cl_icd_dispatch table{};
  table.clGetPlatformIDs = get_platform_ids;
  table.clGetPlatformInfo = get_platform_info;
  table.clGetDeviceIDs = get_device_ids;
  table.clGetDeviceInfo = get_device_info;
  table.clGetExtensionFunctionAddress = find_function;
  table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id, const char* name) {
    return find_function(name);
  };
  table.clRetainDevice = table.clReleaseDevice = [](cl_device_id) { return CL_SUCCESS; };
  add_context_calls(table);
  return table;
}

// Where CUDA_VISIBLE_DEVICES or MIG narrows CUDA's list, NVIDIA's ICD shows that same list.
void apply_cuda_filter(std::vector<_cl_device_id>& devices) {
  const auto is_slice = [](const _cl_device_id& device) { return !device.card->mig_parent.empty(); };
  if (!std::getenv("CUDA_VISIBLE_DEVICES") && std::ranges::none_of(devices, is_slice)) return;
  std::vector<_cl_device_id> kept;
  for (const Card* card : cuda_devices().value_or(std::vector<const Card*>{}))
    if (const auto found = std::ranges::find(devices, card, &_cl_device_id::card); found != devices.end())
      kept.push_back(*found);
  devices = kept;
}

// ZE_AFFINITY_MASK counts Intel's GPUs: cards before integrated ones, and then in PCI order.
void apply_intel_filter(std::vector<_cl_device_id>& devices) {
  const char* mask = std::getenv("ZE_AFFINITY_MASK");
  if (!mask || !*mask) return;
  std::erase_if(devices, [&](const _cl_device_id& device) {
    const auto number = std::ranges::count_if(rig().cards, [&](const Card& other) {
      return other.vendor == "intel" && other.kind == "gpu" &&
             std::tie(other.integrated, other.pci) < std::tie(device.card->integrated, device.card->pci);
    });
    return ("," + std::string{mask} + ",").find("," + std::to_string(number) + ",") == std::string::npos;
  });
}

_cl_platform_id make_platform() {
  static const cl_icd_dispatch table = make_dispatch();
  const Platform& spec = rig().platforms.at(own_index());
  _cl_platform_id made{&table, &spec, {}};
  for (const ClDevice& view : spec.devices) made.devices.push_back({&table, &view, &rig().card(view.card)});
  if (spec.driver == "nvidia") apply_cuda_filter(made.devices);
  if (spec.driver == "intel") apply_intel_filter(made.devices);
  return made;
}

}  // namespace

cl_platform_id platform() {
  static _cl_platform_id instance = make_platform();
  return &instance;
}

cl_device_type type_of(const Card& card) {
  if (card.kind == "gpu") return CL_DEVICE_TYPE_GPU;
  return card.kind == "cpu" ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_ACCELERATOR;
}

cl_version numeric_version(const std::string& text) {
  unsigned major = 0, minor = 0;
  std::sscanf(text.c_str(), "OpenCL %u.%u", &major, &minor);
  return CL_MAKE_VERSION(major, minor, 0);
}

cl_int get_device_ids(cl_platform_id, cl_device_type type, cl_uint capacity, cl_device_id* devices,
                      cl_uint* count) {
  if (const int error = platform()->spec->fault.strike(Stage::enumerate)) return error;
  if (devices ? capacity == 0 : !count) return CL_INVALID_VALUE;
  if (type == 0) return CL_INVALID_DEVICE_TYPE;
  cl_uint found = 0;
  for (_cl_device_id& device : platform()->devices) {
    const bool is_default = &device == &platform()->devices.front();
    if (!(type & (type_of(*device.card) | (is_default ? CL_DEVICE_TYPE_DEFAULT : 0)))) continue;
    if (devices && found < capacity) devices[found] = &device;
    ++found;
  }
  if (count) *count = found;
  return found ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

}  // namespace simgpu::cl

SIMGPU_EXPORT void* clGetExtensionFunctionAddress(const char* name) {
  return simgpu::cl::find_function(name);
}

SIMGPU_EXPORT cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id* platforms,
                                            cl_uint* num_platforms) {
  return simgpu::cl::get_platform_ids(num_entries, platforms, num_platforms);
}

SIMGPU_EXPORT cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name,
                                       std::size_t param_value_size, void* param_value,
                                       std::size_t* param_value_size_ret) {
  return simgpu::cl::get_platform_info(platform, param_name, param_value_size, param_value,
                                       param_value_size_ret);
}
