// The changes of phase that the scheduler orders. Each books its effect and adds its action to the plan.
#pragma once

#include "sched/policy/world.h"

namespace stoker::sched::policy {

/// Books a process without ordering it. `team` has one offer for each card, or the one for the CPUs.
Start book(World& world, Entry& entry, std::span<const Offer* const> team, bool standby);
void start(World& world, Entry& entry, std::span<const Offer* const> team, bool standby);
void promote(World& world, Process& process);
void stop(World& world, Process& process, std::string reason);
void suspend(World& world, Process& process, std::string reason);
void resume(World& world, Process& process);

/// Ends its claim on cards and CPUs, and stops its clock.
void stop_computing(World& world, Process& process);
/// Takes the process out of the world.
Process unbook(World& world, TaskId id);

}  // namespace stoker::sched::policy
