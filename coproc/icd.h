// Which OpenCL drivers are registered, by the loaders' own rules. Asking a loader was turned down: it names
// no files, and it dies with the first bad driver.
#pragma once

#include <string>
#include <vector>

#include "coproc/probe_process.h"

namespace stoker::coproc {

/// Stands for the file, where that variable of Khronos's loader is what names a library.
constexpr const char* kIcdFilenames = "OCL_ICD_FILENAMES";

/// Intel's driver shows only the devices with the numbers that this variable lists.
constexpr const char* kAffinityMask = "ZE_AFFINITY_MASK";

struct Icd {
  std::string library;
  std::vector<std::string> files;  ///< Each place that registers it.
};

/// Each library once, in the order in which a loader meets them.
[[nodiscard]] std::vector<Icd> registered_icds(const Variables& environment);

}  // namespace stoker::coproc
