// libcuda: error names and entry-point lookup.
#include <dlfcn.h>

#include "cuda_state.h"

using namespace simgpu;
using namespace simgpu::cuda;

namespace {

struct ErrorText {
  int code;
  const char* name;
  const char* description;
};

constexpr ErrorText errors[] = {
    {0, "CUDA_SUCCESS", "no error"},
    {1, "CUDA_ERROR_INVALID_VALUE", "invalid argument"},
    {2, "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"},
    {3, "CUDA_ERROR_NOT_INITIALIZED", "initialization error"},
    {34, "CUDA_ERROR_STUB_LIBRARY", "CUDA driver is a stub library"},
    {46, "CUDA_ERROR_DEVICE_UNAVAILABLE", "CUDA-capable device(s) is/are busy or unavailable"},
    {100, "CUDA_ERROR_NO_DEVICE", "no CUDA-capable device is detected"},
    {101, "CUDA_ERROR_INVALID_DEVICE", "invalid device ordinal"},
    {201, "CUDA_ERROR_INVALID_CONTEXT", "invalid device context"},
    {500, "CUDA_ERROR_NOT_FOUND", "named symbol not found"},
    {801, "CUDA_ERROR_NOT_SUPPORTED", "operation not supported"},
    {802, "CUDA_ERROR_SYSTEM_NOT_READY", "system not yet initialized"},
    {803, "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH",
     "system has unsupported display driver / cuda driver combination"},
    {804, "CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE",
     "forward compatibility was attempted on non supported HW"},
    {999, "CUDA_ERROR_UNKNOWN", "unknown error"},
};

int describe(int code, const char** text, const char* ErrorText::*part) {
  if (!text) return invalid_value;
  *text = nullptr;
  for (const ErrorText& error : errors)
    if (error.code == code) *text = error.*part;
  return *text ? success : invalid_value;
}

// The newest variant of `name` that a caller written for `version` expects.
void* find_entry_point(const std::string& name, int version) {
  std::vector<std::string> candidates{name + "_v2", name};
  if (name == "cuCtxCreate" && version >= 11040) candidates[0] = name + (version >= 12050 ? "_v4" : "_v3");
  if (name == "cuDeviceGetUuid" && version < 11040) candidates = {name};
  if (name == "cuGetProcAddress" && version < 12000) candidates = {name};
  void* self = dlopen(library_path().c_str(), RTLD_NOW | RTLD_NOLOAD);
  void* function = nullptr;
  for (const std::string& candidate : candidates)
    if (!function) function = dlsym(self, candidate.c_str());
  dlclose(self);
  return function;
}

}  // namespace

SIMGPU_EXPORT int cuGetErrorName(int code, const char** text) {
  return describe(code, text, &ErrorText::name);
}

SIMGPU_EXPORT int cuGetErrorString(int code, const char** text) {
  return describe(code, text, &ErrorText::description);
}

SIMGPU_EXPORT int cuGetProcAddress_v2(const char* name, void** function, int version, std::uint64_t,
                                      int* status) {
  if (!name || !function || version > rig().cuda_version) return invalid_value;
  *function = find_entry_point(name, version);
  if (status) *status = *function ? 0 : 1;
  return success;
}

SIMGPU_EXPORT int cuGetProcAddress(const char* name, void** function, int version, std::uint64_t flags) {
  if (const int error = cuGetProcAddress_v2(name, function, version, flags, nullptr)) return error;
  return *function ? success : not_found;
}
