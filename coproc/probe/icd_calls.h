// An ICD is loaded directly and called through its dispatch table. Going through the loader was turned down:
// it hides why a driver failed to load, and needs a folder on disk to be shown only one.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#include "coproc/probe/driver.h"

namespace stoker::coproc {

/// Every OpenCL object starts with its driver's table.
inline const cl_icd_dispatch& table_of(const void* object) {
  return **static_cast<const cl_icd_dispatch* const*>(object);
}

/// OpenCL's two-step way of listing things. Having none is no error.
template <class Handle, class List>
std::vector<Handle> list_handles(const char* name, List list, Report& report) {
  cl_uint count = 0;
  const cl_int status = list(0, nullptr, &count);
  if (status == CL_DEVICE_NOT_FOUND || status == CL_PLATFORM_NOT_FOUND_KHR) return {};
  if (!require({name, status}, report) || count == 0) return {};
  std::vector<Handle> handles(count);
  if (!require({name, list(count, handles.data(), nullptr)}, report)) return {};
  std::erase(handles, nullptr);  // As Khronos's loader does.
  return handles;
}

inline std::vector<cl_platform_id> platforms_of(const Driver& icd, Report& report) {
  if (!icd) return {};
  auto* look_up = icd.find<void*(const char*)>("clGetExtensionFunctionAddress");
  auto* list = look_up == nullptr
                   ? nullptr
                   : reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(look_up("clIcdGetPlatformIDsKHR"));
  // ocl-icd also takes a plain symbol.
  if (look_up != nullptr && list == nullptr)
    list = icd.find<std::remove_pointer_t<clIcdGetPlatformIDsKHR_fn>>("clIcdGetPlatformIDsKHR");
  if (list != nullptr) return list_handles<cl_platform_id>("clIcdGetPlatformIDsKHR", list, report);
  report.outcome = Outcome::kNotLoadable;
  report.detail = "it is not an OpenCL driver";
  return {};
}

inline std::vector<cl_device_id> devices_of(cl_platform_id platform, Report& report) {
  const auto list = [&](auto... rest) {
    return table_of(platform).clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, rest...);
  };
  return list_handles<cl_device_id>("clGetDeviceIDs", list, report);
}

}  // namespace stoker::coproc
