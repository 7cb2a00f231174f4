// Tasks on a model of card that they were not sent for.
//
// A server chooses the build, the job and the credit by the card that a request describes, so a task belongs
// on that model. It is a guest on another only where that saves a deadline, or a card from standing idle.
// Never moving a task was turned down: a server that limits tasks in progress would leave cards without any.
#pragma once

#include "sched/policy/room.h"

namespace stoker::sched::policy {

/// Whether the version was neither sent for this model of card, nor has ever succeeded on it.
[[nodiscard]] bool is_untried(const World& world, const Offer& offer);

/// Those of a queue's `offers` in which its tasks are guests. None if they have nowhere else to run.
[[nodiscard]] std::vector<const Offer*> guest_offers(const World& world, const QueueKey& key,
                                                     std::span<const Offer* const> offers);

/// Whether this much of the queue's work would take too long on every card that it was sent for.
[[nodiscard]] bool too_slow_at_home(const World& world, const Queue& queue, double work, Time deadline);

/// Why the task may not move to this card now, for having been sent for another.
[[nodiscard]] std::optional<Reason> unwelcome(const World& world, const Entry& entry, const Offer& offer,
                                              const Leaving& leaving);

}  // namespace stoker::sched::policy
