// Puts a project's granted claims on one resource into the terms of its server.
//
// A request describes one card, by which the server chooses the build, sizes the reply and works out credit.
// So it speaks only for that model, and the others follow in later requests.
#pragma once

#include "sched/policy/fetch_claim.h"

namespace stoker::sched::policy {

/// `claims` are those of one project on one resource, the best card first. There is at least one.
[[nodiscard]] const Claim& leading_claim(const World& world, std::span<const Claim* const> claims);

/// All but the estimated delay.
[[nodiscard]] ResourceRequest make_request(const World& world, std::span<const Claim* const> claims,
                                           const Claim& lead);

}  // namespace stoker::sched::policy
