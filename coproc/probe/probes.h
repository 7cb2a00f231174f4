// The questions that stoker-probe can put. Each process asks one, so that a driver's crash costs only that.
#pragma once

#include <string>
#include <vector>

#include "coproc/parking.h"
#include "coproc/probe/driver.h"

namespace stoker::coproc {

[[nodiscard]] Report probe_cuda(const std::string& library);
[[nodiscard]] Report probe_nvml(const std::string& library);
[[nodiscard]] Report probe_icd(const std::string& library);
[[nodiscard]] Report probe_loader(const std::string& library);
[[nodiscard]] Report probe_host();

/// Each makes a context, may run the trial kernel in it, and destroys it again.
[[nodiscard]] Report try_cuda(int ordinal, bool with_kernel);
[[nodiscard]] Report try_opencl(const std::string& library, int platform, int device, bool with_kernel);

[[nodiscard]] ParkingAnswer carry_out(const ParkingOrder& order);

/// Leaves `device` to the caller. NVML must have been initialised.
[[nodiscard]] Reading read_nvml(const Driver& driver, const std::string& uuid);

}  // namespace stoker::coproc
