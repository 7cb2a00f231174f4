// How far tuning may go with one version: within the CPUs, both kinds of memory, the user's limits and the
// deadlines.
#pragma once

#include "sched/state/world.h"

namespace stoker::sched::policy {

/// The most processes of the offer's version that fit in memory on its card, and which memory that is.
[[nodiscard]] std::pair<int, Reason> most_resident(const World& world, const Offer& offer);

/// A clause, or empty if tuning may put the offer's tasks under MPS.
[[nodiscard]] std::string why_no_mps(const World& world, const Offer& offer);

/// The offer's, or more where there are too few tasks to fill the card.
[[nodiscard]] int mps_percent_for(const World& world, const Entry& entry, const Offer& offer);

/// `offers` are of one study, one for each card on which its tasks are.
[[nodiscard]] tuner::Limits tuning_limits(const World& world, std::span<const Offer* const> offers);

}  // namespace stoker::sched::policy
