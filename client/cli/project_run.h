// `--project`: a batch whose tasks a BOINC project's hosts do.
#pragma once

#include "client/cli/run.h"

namespace stoker::client {

/// Returns the exit status.
[[nodiscard]] Result<int> run_on_project(BatchRequest request, const ForegroundOptions& options);

}  // namespace stoker::client
