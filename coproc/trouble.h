// Why a driver gave no devices, and the mend. A driver's error code alone is not enough: CUDA says "no
// device" also to a user who may not open /dev/nvidiactl, so each report is read beside the others.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "coproc/sighting.h"

namespace stoker::coproc {

enum class Cause {
  kNoDevice,
  kNoPermission,
  kDriverTooOld,
  kVersionMismatch,  ///< Of the library and the kernel module.
  kNoKernelDriver,
  kNotReady,
  kBadLibrary,
  kDriverFault,
  kIcdNotRegistered,
  kUnusable,
  kNoContext,
  kKernelFailed,
  kWrongResult,
};

struct Trouble {
  Cause cause = Cause::kDriverFault;
  std::string problem;
  std::string mend;
  bool operator==(const Trouble&) const = default;
};

/// Nothing if the driver answered, or is simply not installed.
[[nodiscard]] std::optional<Trouble> diagnose(const Report& report, const Sightings& sightings);

/// Of all reports, with a cause that CUDA and NVML share given once.
[[nodiscard]] std::vector<Trouble> troubles(const Sightings& sightings);

/// How to get access to a file in /dev.
[[nodiscard]] std::string access_mend(const ClosedNode& node);

/// "problem; mend".
[[nodiscard]] std::string to_string(const Trouble& trouble);

/// "12.4" for 12040.
[[nodiscard]] std::string cuda_version_text(int version);

}  // namespace stoker::coproc
