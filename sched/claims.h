// Which cards this client may use, among the batches and daemons of one host. The client finds that out, and
// the scheduler answers with Plan::cards_wanted.
//
// Claiming every card at the start was turned down: a batch of one task would keep a whole host to itself.
#pragma once

#include <map>
#include <set>
#include <string>

#include "coproc/device.h"

namespace stoker::sched {

struct Claims {
  bool asks_first = false;  ///< Tasks start only on the cards in `own`.
  std::set<coproc::DeviceId> own;
  /// Held by a batch of another client, with a whole clause that says so. Tasks leave such a card at once.
  std::map<coproc::DeviceId, std::string> taken;
  /// A daemon computes there until the card is claimed. Tasks wait for it to leave, for the reason given.
  std::map<coproc::DeviceId, std::string> with_daemon;
  bool operator==(const Claims&) const = default;
};

}  // namespace stoker::sched
