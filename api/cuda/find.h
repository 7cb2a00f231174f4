// Finds an assigned card among CUDA's. An ordinal is trusted only when nothing better is known, because
// CUDA_VISIBLE_DEVICES or CUDA_DEVICE_ORDER may differ between the client and the app.
#pragma once

#include "stoker_cuda.h"

namespace stoker::api {

/// Starts the driver, finds the task's card `index`, and tells the core what the driver knows of it.
[[nodiscard]] CUdevice find_cuda_device(std::size_t index, const stoker_cuda_options& options);

}  // namespace stoker::api
