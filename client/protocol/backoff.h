// How long to leave a server alone after failures. The spread keeps a project's hosts from all coming back
// at the same moment.
#pragma once

#include "base/units.h"

namespace stoker::client::protocol {

/// After `failures` requests in a row have failed: about 2 minutes, doubling up to 4 hours.
[[nodiscard]] Seconds scheduler_backoff(int failures);

/// The same for calls to an account manager: about 10 minutes, doubling up to a day.
[[nodiscard]] Seconds manager_backoff(int failures);

/// After `failures` attempts to move a file: about 4 minutes, doubling up to 6 hours.
[[nodiscard]] Seconds transfer_backoff(int failures);

}  // namespace stoker::client::protocol
