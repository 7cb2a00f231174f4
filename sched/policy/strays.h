#pragma once

#include "sched/state/world.h"

namespace stoker::sched::policy {

/// Stops a batch's running task if the readings show it on another card than its own. It starts again
/// isolated.
void catch_stray(World& world, const Process& process, std::span<const coproc::Reading> readings);

}  // namespace stoker::sched::policy
