#pragma once

#include "client/batch/plan.h"
#include "client/loop/loop.h"

namespace stoker::client {

/// Prints the command of each task that the batch would run, as a shell would take it. `classes` are a
/// server's, if it has the say.
[[nodiscard]] Result<> show_dry_run(const Batch& batch, Loop& loop, bool json,
                                    const std::string& classes = "");

[[nodiscard]] Result<BatchPlan> plan_without_running(const Batch& batch, Loop& loop);

/// In quotes, if a shell would need them.
[[nodiscard]] std::string shell_word(const std::string& word);

}  // namespace stoker::client
