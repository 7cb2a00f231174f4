// What a cause means, for someone who has not read the manual. A Reason gives the facts of one case.
#pragma once

#include <string_view>

#include "sched/reason.h"

namespace stoker::sched {

/// Whole sentences, with what the user can do about it. Empty where the reason itself leaves nothing to
/// explain.
[[nodiscard]] std::string_view meaning_of(Cause cause);

}  // namespace stoker::sched
