// Boils the files' records down to the scheduler's rules.
#pragma once

#include "client/settings/settings.h"

namespace stoker::client {

/// A card's id or address that cannot be read is added to `mistakes`, and its rules are left out.
[[nodiscard]] sched::Rules make_rules(const Settings& settings, std::vector<Diagnostic>& mistakes);

}  // namespace stoker::client
