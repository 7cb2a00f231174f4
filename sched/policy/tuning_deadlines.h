// Sharing a card gets more done, but makes each task take longer. This keeps that from costing a deadline.
#pragma once

#include "sched/state/world.h"

namespace stoker::sched::policy {

struct MostInTime {
  int kept = tuner::kMostAtOnce;      ///< With more at once, even a task that has just come could be late.
  int on_trial = tuner::kMostAtOnce;  ///< More could make a task late, should they gain nothing.
  bool may_try = true;                ///< If not, even a trial of fewer could.
};

/// So that no task takes longer than `longest`.
[[nodiscard]] MostInTime most_within(const tuner::Study& study, Seconds longest);

/// For a tuned offer, by the time that projects allow and the time that the queue has to spare.
[[nodiscard]] MostInTime most_in_time(const World& world, const Offer& offer);

/// Gives a task the whole card while sharing would make it late and its neighbours can wait, and no longer.
void review_hurry(World& world, const Process& process, const Card& card);

}  // namespace stoker::sched::policy
