// Why a GPU is missing or unusable. The survey warns only of drivers that failed; this also looks for what
// is quietly absent, by holding the bus and the installed libraries against the devices found.
#pragma once

#include <string>
#include <vector>

#include "coproc/survey.h"
#include "coproc/trouble.h"

namespace stoker::coproc {

/// The CUDA runtime that Stoker's own CUDA code was built with, as 1000 * major + 10 * minor. 0 if none.
[[nodiscard]] int built_cuda_runtime();

/// Does no I/O. Finds most with thorough sightings. A `cuda_runtime` of 0 fits any driver.
[[nodiscard]] std::vector<Trouble> examine(const Sightings& sightings, int cuda_runtime);

struct ContextTrial {
  DeviceId device{};
  std::string driver;
  bool made = false;
  std::optional<Trouble> trouble;  ///< Neither this nor `made`: another program has the exclusive card.
};

/// Makes and destroys a context on each usable device through each of its drivers.
[[nodiscard]] std::vector<ContextTrial> try_contexts(const ProbeOptions& options,
                                                     const std::vector<Device>& devices);

}  // namespace stoker::coproc
