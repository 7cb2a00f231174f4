#pragma once

#include "base/units.h"

namespace stoker::client {

struct TreeUsage {
  Bytes resident;
  Seconds cpu_time{};  ///< With that of children that have ended.
};

/// What a process and its descendants use, from /proc.
[[nodiscard]] TreeUsage measure_process_tree(int root_pid);

}  // namespace stoker::client
