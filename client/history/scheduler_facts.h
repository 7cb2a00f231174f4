// What the history takes from the scheduler's reports.
#pragma once

#include <span>

#include "sched/reason.h"
#include "sched/tuning.h"

namespace stoker::client::history {

struct IdleReason {
  std::string cause;
  std::string text;
};

/// For an idle card. Where the summary only says that it is idle, the details say why.
[[nodiscard]] IdleReason idle_reason(const sched::Explanation& card);

/// How much more work the card does with such sharing than with one task at a time, if tuning has measured
/// it.
[[nodiscard]] std::optional<double> gain_of(std::span<const sched::TuningReport> reports, VersionId version,
                                            std::string_view model, sched::Sharing sharing);

}  // namespace stoker::client::history
