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

}  // namespace stoker::coproc
