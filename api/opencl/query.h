// Asking an OpenCL device about itself. What it does not answer is empty or zero, as with a missing
// extension.
#pragma once

#include <string>

#include "stoker_opencl.h"

namespace stoker::api {

template <class Value>
[[nodiscard]] Value device_value(cl_device_id device, cl_device_info name) {
  Value value{};
  clGetDeviceInfo(device, name, sizeof(Value), &value, nullptr);  // NOLINT(bugprone-sizeof-expression)
  return value;
}

/// The text from `get(subject..., size, out, size_out)`, the shape of each of OpenCL's queries.
template <class Get, class... Subject>
[[nodiscard]] std::string query_text(Get get, Subject... subject) {
  std::size_t size = 0;
  get(subject..., 0, nullptr, &size);
  std::string text(size, '\0');
  get(subject..., size, text.data(), nullptr);
  return text.substr(0, text.find('\0'));
}

[[nodiscard]] inline std::string device_text(cl_device_id device, cl_device_info name) {
  return query_text(clGetDeviceInfo, device, name);
}

}  // namespace stoker::api
