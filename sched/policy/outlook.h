// The time left that users are shown.
//
// It follows a task's own progress within seconds, and lets the tasks that wait learn from one that runs. The
// estimates that decisions rest on move more slowly on purpose, since a plan must not change with every
// report.
#pragma once

#include "sched/state/world.h"

namespace stoker::sched::policy {

[[nodiscard]] std::optional<Seconds> outlook(const World& world, const Process& process);
/// For a task that waits.
[[nodiscard]] std::optional<Seconds> outlook(const World& world, const Entry& entry, const Offer& offer);

}  // namespace stoker::sched::policy
