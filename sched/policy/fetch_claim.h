// What passes between the halves of work fetch: work_fetch.cpp grants claims, and request.cpp words them.
#pragma once

#include "sched/policy/demand.h"

namespace stoker::sched::policy {

/// What one project may be asked for one consumer, and then what it is.
struct Claim {
  const KnownProject* project = nullptr;
  const Consumer* consumer = nullptr;
  Reason reason;
  double idle = 0;  ///< The instances that a task of this project could take now.
  Seconds most{};   ///< Of all the consumer's instances. Zero if `reason` rules it out.
  bool one_task = false;
  bool unknown =
      false;  ///< Its share or its estimates are not known yet, so it is asked only for what can run now.
  Seconds granted{};
};

}  // namespace stoker::sched::policy
