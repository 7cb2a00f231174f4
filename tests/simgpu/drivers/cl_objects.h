// Objects of one simulated OpenCL ICD. Each starts with the dispatch pointer the loader follows.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#include <cstring>
#include <type_traits>

#include "rig.h"

struct _cl_device_id {
  const cl_icd_dispatch* dispatch;
  const simgpu::ClDevice* view;
  const simgpu::Card* card;
};

struct _cl_platform_id {
  const cl_icd_dispatch* dispatch;
  const simgpu::Platform* spec;
  std::vector<_cl_device_id> devices;
};

namespace simgpu::cl {

// The three output parameters every clGet*Info call ends with.
struct Reply {
  std::size_t capacity;
  void* buffer;
  std::size_t* size_out;

  cl_int bytes(const void* data, std::size_t size) const {
    if (buffer && capacity < size) return CL_INVALID_VALUE;
    if (buffer && size > 0) std::memcpy(buffer, data, size);
    if (size_out) *size_out = size;
    return CL_SUCCESS;
  }
  cl_int text(const std::string& string) const { return bytes(string.c_str(), string.size() + 1); }
  template <class T>
  cl_int value(std::type_identity_t<T> item) const {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers.
    return bytes(&item, sizeof item);
  }
  template <class T>
  cl_int list(const std::vector<T>& items) const {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers.
    return bytes(items.data(), items.size() * sizeof(T));
  }
};

cl_platform_id platform();
cl_device_type type_of(const Card& card);
cl_version numeric_version(const std::string& text);  // from "OpenCL 3.0 ..."
cl_int reply_extensions(const Reply& reply, bool with_versions);

cl_int get_device_ids(cl_platform_id, cl_device_type, cl_uint, cl_device_id*, cl_uint*);
cl_int get_device_info(cl_device_id, cl_device_info, std::size_t, void*, std::size_t*);
cl_int extension_info(const _cl_device_id& device, cl_device_info name, const Reply& reply);
void add_context_calls(cl_icd_dispatch& table);

}  // namespace simgpu::cl
