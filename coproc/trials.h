// Tries each way to each card as a task would: makes a context, and then runs a kernel whose result is known.
// The two steps have a probe each, so that a crash says which of them it was.
#pragma once

#include <string>
#include <vector>

#include "coproc/probe_process.h"
#include "coproc/trouble.h"

namespace stoker::coproc {

struct RouteTrial {
  enum class Kernel { kNotRun, kRight, kWrong, kFailed };

  DeviceId device{};
  std::string driver;
  bool made = false;  ///< The context.
  Kernel kernel = Kernel::kNotRun;
  std::optional<Trouble> trouble;  ///< Neither this nor `made`: another program has the exclusive card.
};

/// For each usable device, through each of its drivers.
[[nodiscard]] std::vector<RouteTrial> try_routes(const ProbeOptions& options,
                                                 const std::vector<Device>& devices);

}  // namespace stoker::coproc
