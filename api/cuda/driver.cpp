#include "api/cuda/driver.h"

#include <dlfcn.h>

namespace stoker::api {
namespace {

// The runtime API's code for a driver older than itself. Its other codes are the driver's.
constexpr int kInsufficientDriver = 35;

stoker_status status_of_cuda(int result) {
  switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
    case CUDA_ERROR_DEVICE_UNAVAILABLE: return STOKER_ERROR_MEMORY;
    case kInsufficientDriver:
    case CUDA_ERROR_STUB_LIBRARY:
    case CUDA_ERROR_NO_DEVICE:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
    case CUDA_ERROR_SYSTEM_NOT_READY:
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
    case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE: return STOKER_ERROR_DRIVER;
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_NOT_SUPPORTED: return STOKER_ERROR_UNSUPPORTED;
    default: return STOKER_ERROR;
  }
}

}  // namespace

void* driver_symbol(const char* name) {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  if (library == nullptr) {
    throw Exception{STOKER_ERROR_DRIVER, std::string{"this app needs NVIDIA's driver: "} + dlerror()};
  }
  void* entry = dlsym(library, name);
  if (entry == nullptr) {
    throw Exception{STOKER_ERROR_DRIVER,
                    std::string{"NVIDIA's driver is too old to have "} + name + "; update it"};
  }
  return entry;
}

std::string cuda_version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

int device_attribute(CUdevice device, CUdevice_attribute attribute) {
  int value = 0;  // A driver that does not know an attribute does not have the feature.
  return STOKER_DRIVER(cuDeviceGetAttribute)(&value, attribute, device) == CUDA_SUCCESS ? value : 0;
}

Pushed::~Pushed() { stoker_cuda_pop(); }

CUdevice device_of(CUcontext context) {
  const Pushed current{context};
  CUdevice device = 0;
  STOKER_CALL(cuCtxGetDevice, &device);
  return device;
}

}  // namespace stoker::api

stoker_status stoker_cuda_status(int result, const char* what) {
  using namespace stoker::api;
  if (result == CUDA_SUCCESS) return STOKER_OK;
  const char* cause = nullptr;
  guard([&] { STOKER_DRIVER(cuGetErrorString)(static_cast<CUresult>(result), &cause); });
  return guard([&] {
    throw stoker::Exception{status_of_cuda(result), std::string{what != nullptr ? what : "a CUDA call"} +
                                                        " failed with CUDA error " + std::to_string(result) +
                                                        (cause != nullptr ? std::string{": "} + cause : "")};
  });
}
