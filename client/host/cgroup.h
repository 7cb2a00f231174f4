// The CPU quota and the memory limit of this process's control groups, which is how a container or a service
// is given a part of a machine. The kernel's own counts of CPUs and memory know nothing of them.
#pragma once

#include <optional>

#include "base/files.h"
#include "base/units.h"

namespace stoker::client {

struct CgroupLimits {
  std::optional<double> cpus;
  std::optional<Bytes> memory;
  bool operator==(const CgroupLimits&) const = default;
};

/// The tightest along the way up from its own groups, in versions 1 and 2. /proc and the mounts are looked
/// for below `root`.
[[nodiscard]] CgroupLimits read_cgroup_limits(const Path& root = "/");

}  // namespace stoker::client
