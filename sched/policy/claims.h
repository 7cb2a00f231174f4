// Which cards the user's own batches want, and which of them they like best.
#pragma once

#include "sched/state/world.h"

namespace stoker::sched::policy {

void take_claims(World& world, Claims claims);

/// Lower is better. A project's tasks make no such difference between cards.
[[nodiscard]] CardLoads::Load load_for(const World& world, const Queue& queue, const Card& card);
/// Whether the queue's next task waits to learn how the card is loaded.
[[nodiscard]] bool awaits_load(const World& world, const Queue& queue, const Card& card);

}  // namespace stoker::sched::policy
