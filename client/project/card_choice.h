// Which card each request describes; docs/projects.md has the rule in full.
#pragma once

#include <span>
#include <vector>

#include "client/protocol/coprocs.h"

namespace stoker::client::remote {

/// One offer for each vendor: the least capable card that wants work, asking for what it and the better ones
/// want. Notes that card in `wanted`, so that an empty answer backs off only its model, and the next request
/// describes the next one.
[[nodiscard]] std::vector<protocol::GpuOffer> choose_cards(std::span<const coproc::Device> devices,
                                                           sched::WorkRequest& wanted);

}  // namespace stoker::client::remote
