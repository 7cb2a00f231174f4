// Work fetch. Each card that will soon run dry divides what it lacks among the projects that could fill it.
#pragma once

#include "sched/policy/reservations.h"
#include "sched/state/world.h"

namespace stoker::sched::policy {

struct FetchDecision {
  FetchPlan plan;                ///< For the projects that have a FetchSource, in the order of their ids.
  std::set<DeviceId> refilling;  ///< For FetchHistory, if the plan is to be acted on.
};

[[nodiscard]] FetchDecision plan_requests(const World& world, const Reservations& reserved);

}  // namespace stoker::sched::policy
