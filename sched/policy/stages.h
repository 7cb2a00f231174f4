// The stages of one decision, in the order in which Scheduler::decide() runs them.
#pragma once

#include "sched/policy/reservations.h"
#include "sched/state/world.h"

namespace stoker::sched::policy {

/// Pauses the cards that are hot or wanted by other programs, and asks for readings while they matter.
void watch_heat_and_yield(World& world);
/// Ends and begins trials of how to share the cards.
void tune(World& world);
/// Gives running tasks the share that their offers now have, and halts those for which that leaves no room.
void reshare_cards(World& world);
/// Plays the queue forward, if it has changed, to find the tasks that must go by deadline.
void watch_deadlines(World& world);
/// Makes tasks give way while they hold more main memory than they may.
void shed_memory(World& world);
/// Stops, halts and resumes tasks as the pauses demand.
void obey_pauses(World& world);
/// Stops what the user has suspended, and what has lost its card.
void evict(World& world);
/// Stops what breaks a rule that has come in since it started. False if one is left until its checkpoint.
[[nodiscard]] bool enforce_rules(World& world);
/// Cards are filled first, and would otherwise use up a limit that they share with an urgent CPU task.
[[nodiscard]] Reservations reserve_limits(const World& world);
/// Brings parked tasks back to their cards, or holds those for them.
void restore_parked(World& world, Reservations& reserved);
/// Opens the gates of the standbys whose cards are free, and revokes those that should not be next.
void promote_standbys(World& world, const Reservations& reserved);
/// Asks how other programs load the cards, for a batch that will not need all that are idle.
void look_at_loads(World& world);
/// Fills the cards, and holds those that a larger task is waiting for.
void place_on_cards(World& world, Reservations& reserved);
/// Gives CPUs to the tasks that have released their cards, and halts or stops those that may not go on.
void run_released_tasks(World& world);
/// Makes CPU tasks give way where GPU tasks and released ones need the CPUs.
void shed_cpu_work(World& world);
void place_on_cpus(World& world, Reservations& reserved);
/// Parks tasks, or stops them at their checkpoints, for those with a better claim.
void preempt(World& world, Reservations& reserved);
/// Stops the parked tasks that cannot go back, do better elsewhere, or keep others from running.
void give_up_parked(World& world, const Reservations& reserved);
/// Starts successors for the tasks that are about to end.
void start_standbys(World& world, const Reservations& reserved);
/// Names the cards that are in use, and those that a batch should claim.
void want_cards(World& world);
/// Flags hung tasks, and asks for the readings and the later looks that any decision hangs on.
void watch_tasks(World& world);

}  // namespace stoker::sched::policy
