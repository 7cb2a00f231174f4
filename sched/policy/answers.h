// What becomes of the work that a server sends: whether it ends the asking, and whether it is kept.
#pragma once

#include "sched/state/world.h"

namespace stoker::sched::policy {

/// Call after the reply's tasks have been put.
void record_answer(World& world, const WorkRequest& asked, const PerResource<int>& received);

/// The versions whose unstarted tasks should go back to their server.
[[nodiscard]] std::vector<GiveBack> versions_to_give_back(const World& world);

}  // namespace stoker::sched::policy
