// The cards that a request describes; docs/projects.md has the rule in full.
#pragma once

#include <span>
#include <vector>

#include "client/protocol/coprocs.h"

namespace stoker::client::remote {

/// One offer for each vendor: the card that `wanted` names, or else the best.
[[nodiscard]] std::vector<protocol::GpuOffer> choose_cards(std::span<const coproc::Device> devices,
                                                           const sched::WorkRequest& wanted);

}  // namespace stoker::client::remote
