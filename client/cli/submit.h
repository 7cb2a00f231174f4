#pragma once

#include "client/batch/request.h"
#include "client/settings/options/command.h"

namespace stoker::client {

/// Hands the batch to the daemon that `dir` stands for, and says what became of it. Returns the exit status.
[[nodiscard]] Result<int> submit_to_daemon(BatchRequest request, const std::string& dir, bool json);

[[nodiscard]] Command submit_command();

}  // namespace stoker::client
