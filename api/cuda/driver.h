// NVIDIA's driver, opened at run time. Each entry point is looked up at its first use, so a driver that lacks
// a new one can still run every app that does not need it.
#pragma once

#include "api/support/error.h"
#include "stoker_cuda.h"

namespace stoker::api {

/// Throws STOKER_ERROR_DRIVER if there is no driver, or no such entry point in it.
[[nodiscard]] void* driver_symbol(const char* name);

/// "12.4" for 12040.
[[nodiscard]] std::string cuda_version_text(int version);

[[nodiscard]] int device_attribute(CUdevice device, CUdevice_attribute attribute);

/// Pushes a context for the length of a scope.
class Pushed {
 public:
  explicit Pushed(CUcontext context) { check(stoker_cuda_push(context)); }
  Pushed(const Pushed&) = delete;
  Pushed& operator=(const Pushed&) = delete;
  ~Pushed();
};

[[nodiscard]] CUdevice device_of(CUcontext context);

}  // namespace stoker::api

#define STOKER_QUOTE(name) #name

/// The driver's `function`, under the versioned name that cuda.h gives it.
#define STOKER_DRIVER(function)                                                          \
  [] {                                                                                   \
    static void* const entry_point = stoker::api::driver_symbol(STOKER_QUOTE(function)); \
    return reinterpret_cast<decltype(&(function))>(entry_point);                         \
  }()

/// Calls the driver's `function`, and throws if it fails.
#define STOKER_CALL(function, ...) \
  stoker::check(stoker_cuda_status(STOKER_DRIVER(function)(__VA_ARGS__), #function))
