#pragma once

#include "client/batch/batch.h"
#include "client/loop/loop.h"

namespace stoker::client {

/// Prints the command of each task that the batch would run, as a shell would take it.
[[nodiscard]] Result<> show_dry_run(const Batch& batch, Loop& loop, bool json);

}  // namespace stoker::client
