// Which pause holds where: those that the client sets, and those for a claim, heat or another program.
#pragma once

#include "sched/state/world.h"

namespace stoker::sched::policy {

/// The one that holds for a card, or for the CPUs if that is null.
[[nodiscard]] const Pause* pause_on(const World& world, const Card* card);
/// One that is not brief, or null.
[[nodiscard]] const Pause* lasting_pause_on(const World& world, const Card* card);
[[nodiscard]] std::optional<Reason> paused(const World& world, const Card* card);
/// The sternest among the host's and those of its cards.
[[nodiscard]] const Pause* pause_for(const World& world, const Process& process);

/// Whether the card is out of use for so long that other cards should take its tasks, and that the queue
/// must be reckoned without it.
[[nodiscard]] bool withdrawn(const World& world, const Card* card);

/// An app on libstoker that makes checkpoints at all makes one on its way out.
[[nodiscard]] bool saves_when_stopped(const World& world, const Process& process);
/// The work that a pause of its card would throw away, unless it is parked.
[[nodiscard]] Seconds lost_by_stop(const World& world, const Process& process);

}  // namespace stoker::sched::policy
