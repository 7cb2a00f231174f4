// What `use_all_gpus` of 0 means to BOINC's users: of each vendor, only the best card and those like it.
#pragma once

#include "sched/state/world.h"

namespace stoker::sched::policy {

/// Fills in Rules::lesser_cards. To be called when the rules or the cards have changed.
void find_lesser_cards(World& world);

}  // namespace stoker::sched::policy
