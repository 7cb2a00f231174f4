// The server has no event loop to tell it the time.
#pragma once

#include "base/units.h"

namespace stoker::client::web {

[[nodiscard]] inline Instant uptime_now() { return std::chrono::steady_clock::now(); }
[[nodiscard]] inline Time date_now() { return std::chrono::system_clock::now(); }

}  // namespace stoker::client::web
