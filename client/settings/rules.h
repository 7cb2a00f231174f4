// Boils the files' records down to the scheduler's rules.
#pragma once

#include "client/settings/settings.h"

namespace stoker::client {

[[nodiscard]] sched::Rules make_rules(const Settings& settings);

[[nodiscard]] sched::CardPattern pattern_of(const config::ExcludeGpu& rule);
/// An id or address that cannot be read is left out.
[[nodiscard]] sched::CardPattern pattern_of(const config::CardSettings& card);

}  // namespace stoker::client
