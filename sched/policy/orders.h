// The changes of phase that the scheduler orders. Each books its effect and adds its action to the plan.
#pragma once

#include "sched/state/world.h"

namespace stoker::sched::policy {

/// Books a process without ordering it. `team` has one offer for each card, or the one for the CPUs.
Start book(World& world, const Entry& entry, std::span<const Offer* const> team, Bookings::Arrival arrival,
           int mps_percent);
void start(World& world, const Entry& entry, std::span<const Offer* const> team, bool standby);
void promote(World& world, const Process& process);
void stop(World& world, const Process& process, std::string reason);
void suspend(World& world, const Process& process, std::string reason);
void resume(World& world, const Process& process);
/// A CPU task that would lose work is halted in memory. A GPU task would keep its video memory.
void give_way(World& world, const Process& process, std::string reason);

/// Whether the user wants a CPU task out of memory while it waits. As in BOINC, that takes a checkpoint.
[[nodiscard]] bool may_not_stay(const World& world, const Process& process);
/// Whether a Stop would cost so little that the user's wish is best met at once.
[[nodiscard]] bool loses_little(const World& world, const Process& process);

}  // namespace stoker::sched::policy
