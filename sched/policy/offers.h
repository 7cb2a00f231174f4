// Which version of an app could ever run where. This changes only with the cards, the rules, the versions
// or the breaker, so it is worked out once and not on the way from one task to the next.
#pragma once

#include "sched/policy/world.h"

namespace stoker::sched::policy {

/// Brings every version's and lane's offers up to date. Nothing may read them before.
void refresh_offers(World& world);

/// The rule that keeps this work off the card, if any.
[[nodiscard]] std::optional<Reason> forbidden(const World& world, const Project& project,
                                              const AppVersion& version, const coproc::Device& card);

/// The rule that keeps all work off the card, if any.
[[nodiscard]] std::optional<Reason> switched_off(const World& world, const coproc::Device& card);

/// Why a lane has no offer for `card`, or for the CPUs if that is null. Nothing if its app has no version
/// for that kind of processor.
[[nodiscard]] std::optional<Reason> why_no_offer(const World& world, const Lane& lane, const Card* card);

/// As many of `offers` as one task needs, the earliest that go together. Empty if there are too few.
[[nodiscard]] std::vector<const Offer*> choose_team(std::span<const Offer* const> offers);

}  // namespace stoker::sched::policy
