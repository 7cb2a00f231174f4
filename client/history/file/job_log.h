// BOINC's `job_log_PROJECT.txt`: a line for each task that has succeeded, which volunteers' own tools read.
#pragma once

#include <span>

#include "client/history/entries.h"

namespace stoker::client::history {

/// A log is never cut, since it may hold years from BOINC's client.
[[nodiscard]] Result<> append_to_job_logs(const Path& data_dir, std::span<const Ended> tasks);

}  // namespace stoker::client::history
