// What to do about a work unit whose folder of results may have a past. Finished work is never overwritten
// unless what it was given has changed, or the user asked.
#pragma once

#include "client/batch/tables.h"

namespace stoker::client {

enum class Admission {
  kSkip,       ///< It is done.
  kResume,     ///< It was begun, and goes on from its checkpoint.
  kStartOver,  ///< It is new, failed last time, or has changed.
  kReplace,    ///< The same, but its folder holds a good result, which stays until there is another.
};

struct Circumstances {
  bool again = false;
  bool changed = false;  ///< Some file is not as the earlier task had it.
  bool queued = false;   ///< The earlier task belongs to a batch that is still going on.
};

/// `earlier` is the store's row for the folder, if any, and `wanted` the one that this batch would make.
[[nodiscard]] Result<Admission> admit(const LocalTask* earlier, const LocalTask& wanted, const Path& folder,
                                      const Circumstances& now);

}  // namespace stoker::client
