// The time left that users are shown.
//
// It follows a task's own progress within seconds, and lets the tasks that wait learn from one that runs. The
// estimates that decisions rest on move more slowly on purpose, since a plan must not change with every
// report.
#pragma once

#include "sched/state/world.h"

namespace stoker::sched::policy {

[[nodiscard]] std::optional<Seconds> outlook(const World& world, const Process& process);
/// For a task that waits. The routes must be fresh.
[[nodiscard]] std::optional<Seconds> outlook(const World& world, const Entry& entry);

/// After a report of progress: keeps what it says of the version's other tasks, also once the process has
/// gone.
void take_glimpse(World& world, const Process& process);

}  // namespace stoker::sched::policy
