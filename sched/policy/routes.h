// Where each queue's tasks can run: the catalog's offers, less what is set aside or withdrawn.
#pragma once

#include "sched/state/world.h"

namespace stoker::sched::policy {

/// Brings every version's offers and every queue's routes up to date. Nothing may read them before.
void refresh_routes(World& world);

/// Why a queue has no route to `card`, or to the CPUs if that is null. Nothing if its app has no version
/// for that kind of processor.
[[nodiscard]] std::optional<Reason> why_no_route(const World& world, const Queue& queue, const Card* card);

/// Those that could run the queue's tasks.
[[nodiscard]] std::vector<const Version*> versions_for(const Catalog& catalog, const QueueKey& key);

}  // namespace stoker::sched::policy
