// A checked batch, held against the host that is to run it.
#pragma once

#include "client/batch/batch.h"

namespace stoker::client {

/// Whether fit_to_host() needs to know the host's devices.
[[nodiscard]] bool may_use_cards(const Batch& batch);

/// Gives a sweep its class, puts ids in place of the cards' names, and drops the versions that this host can
/// never run. If none is left, the error gives each card's shortfall.
[[nodiscard]] Result<> fit_to_host(Batch& batch, const sched::Host& host,
                                   std::span<const coproc::Device> devices);

}  // namespace stoker::client
