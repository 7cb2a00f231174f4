// Puts pauses into effect: those that the client sets, and those that care.h finds for a card.
#pragma once

#include "sched/policy/world.h"

namespace stoker::sched::policy {

/// The one that holds for a card, or for the CPUs if that is null.
[[nodiscard]] const Pause* pause_on(const World& world, const Card* card);
[[nodiscard]] std::optional<Reason> paused(const World& world, const Card* card);

/// Whether the card is out of use for so long that other cards should take its tasks, and that the queue
/// must be reckoned without it.
[[nodiscard]] bool withdrawn(const World& world, const Card* card);

/// A stage: stops, halts and resumes tasks as the pauses demand.
void obey_pauses(World& world);

/// The work that a Stop would throw away.
[[nodiscard]] Seconds lost_by_stop(const World& world, const Process& process);

}  // namespace stoker::sched::policy
