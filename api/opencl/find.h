// Finds an assigned card among the devices of every OpenCL platform: by UUID or address where the client
// gives one, else by the numbers of BOINC's client or the command line, else the best.
#pragma once

#include "stoker_opencl.h"

namespace stoker::api {

/// Also tells the core what the driver knows of the card.
[[nodiscard]] cl_device_id find_opencl_device(std::size_t index, const stoker_opencl_options& options);

}  // namespace stoker::api
