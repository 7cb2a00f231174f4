// The stages of one decision, in the order in which Scheduler::decide() runs them.
#pragma once

#include "sched/policy/world.h"

namespace stoker::sched::policy {

/// Simulates the queue, if it has changed, to find the tasks that must go by deadline.
void watch_deadlines(World& world);
/// Stops what may no longer run where it does.
void evict(World& world);
/// Cards are filled first, and would otherwise use up a limit that they share with an urgent CPU task.
void share_limits(World& world);
/// Opens the gates of the standbys whose cards are free, and revokes those that should not be next.
void promote_standbys(World& world);
/// Fills the cards, and holds those that a larger task is waiting for.
void place_on_cards(World& world);
/// Makes CPU tasks give way where GPU tasks need the CPUs.
void shed_cpu_work(World& world);
void place_on_cpus(World& world);
/// Stops tasks, at their checkpoints, for those with a better claim.
void preempt(World& world);
/// Starts successors for the tasks that are about to end.
void start_standbys(World& world);
/// Flags hung tasks, and asks for the readings that any decision hangs on.
void watch_tasks(World& world);

/// Takes in a card's live state: free memory, who uses it, and how much.
void take_readings(World& world, std::span<const coproc::Reading> readings);
void measure_memory(World& world, Card& card, Bytes free, std::span<const coproc::CardUser> users);
/// Asks for a reading if the last is old, and returns whether one is awaited.
bool await_reading(World& world, Card& card);
/// Whether a task takes so much of the card that it matters what other programs hold.
[[nodiscard]] bool needs_reading(const Offer& offer);

}  // namespace stoker::sched::policy
