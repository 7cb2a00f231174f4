// The scheduler's state: what the client has set, and the parts that keep what follows from events.
//
// A part keeps its state to itself, and reads only parts that stand before it here. What touches several
// parts is a function in policy/. Nothing in here lasts for only one decision: what a stage leaves for the
// next is passed as a value (see policy/reservations.h).
#pragma once

#include "sched/state/breaker.h"
#include "sched/state/card_checks.h"
#include "sched/state/card_loads.h"
#include "sched/state/card_owners.h"
#include "sched/state/deadlines.h"
#include "sched/state/fetch_history.h"
#include "sched/state/heat_and_yield.h"
#include "sched/state/memory_excess.h"
#include "sched/state/parking_history.h"
#include "sched/state/shares.h"
#include "sched/state/statistics.h"
#include "sched/state/strays.h"
#include "sched/state/studies.h"
#include "sched/state/suspects.h"
#include "sched/state/video_memory.h"
#include "sched/state/work_meter.h"

namespace stoker::sched::policy {

struct World {
  World() = default;
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  Host host;
  Rules rules;
  Pauses pauses;
  std::optional<ProcessLimit> process_limit;

  Clock clock;
  Studies studies;
  Catalog catalog;
  TaskQueues queues;
  Bookings bookings{clock};
  Statistics statistics;
  WorkMeter work_meter{bookings};
  Suspects suspects;
  ProjectShares shares{rules};
  Breaker breaker{clock, catalog, bookings};
  MemoryExcess memory_excess{clock};
  VideoMemory video_memory{clock};
  HeatAndYield heat_and_yield{clock, rules, bookings};
  CardChecks card_checks{clock, catalog, bookings};
  Strays strays{clock};
  CardOwners owners{clock};
  CardLoads loads{clock};
  Deadlines deadlines{clock};
  FetchHistory fetch_history{clock};
  ParkingHistory parking_history;
  PlanBuilder plan{clock};

  [[nodiscard]] Instant now() const { return clock.now(); }
};

}  // namespace stoker::sched::policy
